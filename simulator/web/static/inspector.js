// The card beside the network: communities, one user, or one hashtag.

function Inspector(page) {
  const SUBJECTS = [["communities", "Communities"], ["user", "User"], ["hashtag", "Hashtag"]];
  const [tabs, details, matrix] = [h(".tabs"), h(".details"), Matrix(page)];
  const queries = { communities: "", user: "", hashtag: "" };
  const inspect = (subject, query) => page.send("inspect", subject, query);
  const box = h("input", { type: "search", autocomplete: "off", oninput: () => box.value || search.requestSubmit() });
  const search = h("form.search", {
    onsubmit(event) {
      event.preventDefault();
      inspect(page.get("inspected").subject, box.value);
    },
  }, box, h("button", "Find"));

  const colour = (disc) => discColour(page.get("scene"), disc);
  const user = ({ label, disc }) => h("button.chip.person", { onclick: () => inspect("user", label) }, disc >= 0 && dot(colour(disc)), label);
  const hashtag = (name, isNew) => h(`button.chip.hashtag${isNew ? ".new" : ""}`, { onclick: () => inspect("hashtag", name) }, `#${name}`);
  const chips = (made, total = made.length) => h(".chips", made, total > made.length && h("span.help", `and ${count(total - made.length)} more`));
  const part = (name, title, note, ...content) => h(`section.${name}`, h("h4", title), note && h("p.help", note), content);
  const bar = (name, value, whole, shade, text) => h(".bar", h("span", { title: name }, name),
    h(".track", h("div", { style: `width:${100 * value / (whole || 1)}%;background:${shade}` })), h("b", text));

  function choices({ subject, query, choices }, make, invitation) {
    if (!choices.length) return h("p.empty", query ? `No ${subject} matches “${query}”.` : `There is no ${subject}.`);
    return [h("p.empty", query ? `Several match “${query}”:` : invitation), chips(choices.map((choice) => make(choice)))];
  }

  function oneUser({ found, community, group, followees, followers, list, listSize, acceptedCount, earlier, earlierCount, reading }) {
    const suggestion = (person) => h(person.accepted ? "li.accepted" : "li", user(person),
      person.accepted && h("span.verdict", "✓ accepted"), h(person.weak ? "span.tie.weak" : "span.tie", person.weak ? "weak" : "strong"));
    const post = ({ id, author, via, reposted, hashtags }) => h("li", { title: `Post ${id}` },
      h(".byline", user({ label: author }), via !== null && ["via", user({ label: via })], reposted && h("span.verdict", "passed on")),
      hashtags.length > 0 && chips(hashtags.map(([name, isNew]) => hashtag(name, isNew))));
    const noList = page.get("progress").step ? "It was shown no list at this step." : "Lists come with the first step.";
    return [
      h("h2", dot(colour(found.disc)), found.label),
      h("p.help", [`Community ${community}`, group, `follows ${count(followees)}`, counted(followers, "follower")].filter(Boolean).join(" · ")),
      part("list", listSize ? `Its list: ${count(acceptedCount)} of ${count(listSize)} accepted` : "Its list",
        listSize ? listSize > list.length && `The first ${list.length}.` : noList, h("ol", list.map(suggestion))),
      earlierCount > 0 && part("earlier", "Accepted earlier", "", chips(earlier.map(user), earlierCount)),
      reading && [
        part("novel", `${counted(reading.newCount, "hashtag")} new to it`, "It read them, and has not used them itself.",
          chips(reading.new.map((name) => hashtag(name, true)), reading.newCount)),
        reading.gainedCount > 0 && part("gained", `${count(reading.gainedCount)} of them owed to the recommender`, "They do not reach it in the run with none.",
          chips(reading.gained.map((name) => hashtag(name, true)), reading.gainedCount)),
        part("timeline", `Timeline: ${counted(reading.postCount, "post")}`,
          reading.postCount > reading.posts.length && `The latest ${reading.posts.length}. New hashtags are amber.`, h("ul", reading.posts.map(post))),
      ],
    ];
  }

  function oneHashtag({ found, posts, counts, leading, byRun, byDisc }) {
    const { discs } = page.get("scene");
    const widest = Math.max(...byRun.map(([, , reached]) => reached));
    const roles = ["posted it", "passed it on", "read it"];
    return [
      h("h2", `#${found}`),
      h("p.help", `${counted(posts, "post")} at this step. The users who:`),
      h(".tiles", roles.map((role, index) => h("div", h("b", count(counts[index])), h("span", dot(ROLE_COLOURS[3 - index]), role)))),
      byRun.length > 1 && part("by-run", "Users reached", "", byRun.map(([kind, title, reached]) => bar(title, reached, widest, RUN_STYLES[kind].colour, count(reached)))),
      ["Posted it most", "Passed it on most", "Read it most"].map((title, role) =>
        counts[role] > 0 && part(`role-${role}`, title, "", chips(leading[role].map(user), counts[role]))),
      part("by-community", "Share of each community reached", "", discs.map(({ name, users }, disc) =>
        bar(name, byDisc[disc], users, colour(disc), `${Math.round(100 * byDisc[disc] / users)}%`))),
    ];
  }

  let shown;
  page.watch(["inspected", "scene", "progress"], () => {
    const inspected = page.get("inspected");
    const { subject, query = "", found, unavailable } = inspected;
    showTabs(tabs, SUBJECTS, subject, (chosen) => inspect(chosen, queries[chosen]));
    if (shown !== `${subject} ${query}`) {
      shown = `${subject} ${query}`;
      box.value = queries[subject] = query;
      box.placeholder = box.ariaLabel = `Search for a ${subject}`;
      details.scrollTop = 0;
    }
    matrix.hidden = subject !== "communities";
    search.hidden = details.hidden = !matrix.hidden;
    if (unavailable) fill(details, h("p.empty", unavailable));
    else if (subject === "user") {
      fill(details, found ? oneUser(inspected) : choices(inspected, user, "Click a dot in the network, search, or try one of these:"));
    } else if (subject === "hashtag") {
      fill(details, found ? oneHashtag(inspected) : choices(inspected, hashtag, "See how far a hashtag travels. These reach the most users:"));
    }
  });
  return h("section.card.inspector", tabs, matrix, search, details);
}
