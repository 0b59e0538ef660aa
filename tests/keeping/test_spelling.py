"""Tables keep the spelling that was released, and any id reads back."""

import pandas as pd
import pytest

from simulator.data.loading import load_population
from simulator.data.settings import DataSettings
from simulator.data.writing import write_csv, write_long_csv
from simulator.experiments.results import Results
from tests.data.plain import pairs

IDS = ["007", "1e5", "NA", "=x", "@x", "+1", "'=x", "-3", "a,b", 'a"b', "a\nb", "a\rb", "a\tb"]
AS_WRITTEN = ["007", "1e5", "NA", "'=x", "'@x", "'+1", "''=x", *IDS[7:]]


def test_measures_are_spelled_as_released(tmp_path):
    table = {"arm": ["a", "b,c", None], "x": [0, 1e-5, 0.5], "y": [4, 1e10, None], "on": True}
    write_csv(pd.DataFrame(table), tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_bytes() == (
        b'arm,x,y,on\na,0.0,4.0,True\n"b,c",1e-05,10000000000.0,True\n,0.5,,True\n'
    )


@pytest.mark.parametrize("ending", ["gz", "bz2", "xz", "zip"])
def test_a_table_is_packed_as_its_name_says(tmp_path, ending):
    table, path = pd.DataFrame({"x": [0.5]}), tmp_path / f"t.csv.{ending}"
    write_csv(table, path)
    pd.testing.assert_frame_equal(pd.read_csv(path), table)


@pytest.mark.parametrize("write", [write_csv, write_long_csv])
@pytest.mark.parametrize("count", [3, 8, len(IDS)])
def test_ids_read_back_here_and_in_pandas(tmp_path, write, count):
    ids, path = IDS[:count], tmp_path / "links.csv"
    links = pd.DataFrame({"source": ids, "target": [*ids[1:], ids[0]], "origin": "recommended"})
    write(links, path)
    assert Results(tmp_path, {}).links.to_dict() == links.to_dict()
    assert pairs(load_population(DataSettings(edges=path))) == sorted(
        zip(links.source, links.target, strict=True)
    )
    plain = pd.read_csv(path, dtype=str, keep_default_na=False)
    assert plain.source.tolist() == AS_WRITTEN[:count]
