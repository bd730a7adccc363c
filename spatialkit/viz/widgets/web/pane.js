// One episode at one turn: its map or picture, its curves, and the words that passed.

// A reply is shown from its end, where its answer is. `part` is where the reader opens.
function createPassage(title, part) {
  const pictures = html("div", { class: "sk-pictures" });
  const text = html("div", { class: "sk-text" });
  let scrolled = false; // asking the element would force a layout
  const onscroll = () => (scrolled = body.scrollTop !== 0);
  const body = html("div", { class: part === "Reply" ? "sk-scroll sk-tail" : "sk-scroll", tabindex: 0, onscroll }, pictures, text);
  const whole = iconButton("fit", `Read whole: ${title.toLowerCase()}`, () => {
    if (!whole.dataset.call) enlarge(node, "sk-reader", html("div", { class: "sk-whole sk-scroll", tabindex: 0 }, text.cloneNode(true)));
  });
  const node = html("section", { "data-part": title.toLowerCase() }, html("h4", {}, title, whole), body);
  return {
    node,
    show(words, id = "", key = "", images = []) {
      if (setText(text, words) && scrolled) body.scrollTop = 0;
      pictures.replaceChildren(...images);
      Object.assign(whole.dataset, { episode: id, call: key, tab: part ?? "" });
      node.classList.toggle("sk-pictured", images.length > 0);
      node.hidden = !words && !images.length;
    },
  };
}

function lossesOf({ id, score }, { losses, causes }) {
  if (!causes.length) return [];
  const split = Object.entries(losses).map(([name, lost]) => `${name} ${twoPlaces(lost)}`).join(", ");
  const cause = ({ cause: name, lost }) =>
    html("button", { "data-episode": id, "data-cause": name, title: "Go to the evidence" }, `${name} ${twoPlaces(lost)}`);
  return [html("span", {}, html("b", {}, `Lost ${twoPlaces(1 - score)}`), split && `: ${split}`, ". By cause:"), ...causes.map(cause)];
}

// The report may link to a cause that this episode fits, but that the run gives too little reason to name.
function causeInWords({ cause, lost, marks, asked }) {
  const doubt = asked === cause ? "" : ` It fits “${asked}”, which may be luck.`;
  return `Lost ${twoPlaces(lost)} to “${cause}”.${doubt}${marks.length ? ` Ringed: ${marks.join(", ")}.` : ""}`;
}

function createPane(shared, seek, close) {
  const plan = createPlan(shared);
  const charts = createCharts(seek);
  const [stage, heading, title, evidence, understood, wrong, remark, calls, losses, fault] =
    ["stage", "heading", "title", "evidence", "understood", "wrong", "remark", "calls", "losses", "fault"].map((name) => html("div", { class: `sk-${name}` }));
  const parts = Object.fromEntries([["Reasoning", "Reasoning"], ["Said", "Reply"], ["Notes", "Notes"], ["Saw"], ["Believed", "Reply"]]
    .map(([name, part]) => [name, createPassage(name, part)]));
  const every = html("button", { title: "Read any call of this episode whole" }, "Calls");
  const node = html("div", { class: "sk-pane" },
    html("header", {}, heading, every, iconButton("close", "Remove from the comparison", close)),
    fault,
    html("div", { class: "sk-scene" }, plan.node, stage, charts.node),
    html("div", { class: "sk-words" }, title, evidence, understood, wrong, remark, calls, ...Object.values(parts).map((part) => part.node)),
    losses);
  let id, episode;

  function callOf({ key, label, outcome }) {
    const inner = episode.calls.filter((call) => call.request === key).length - 1;
    const more = [outcome in UNREAD && outcome, inner > 0 && `${inner} inner ${inner > 1 ? "calls" : "call"}`];
    return callButton(id, key, { class: outcome in UNREAD && "sk-unread", title: "Read this call whole" }, [label, ...more].filter(Boolean).join(" · "));
  }

  function showWords(frame, images) {
    const lead = frame.readings[0]?.kind === "probe" ? undefined : frame.readings[0];
    const probe = frame.readings.find((reading) => reading !== lead);
    const read = lead && !frame.title.endsWith(`: ${lead.understood}`) ? understoodAs(lead) : "";
    setText(understood, read && `Understood: ${read}${lead.truth ? ` · truth: ${lead.truth}` : ""}`);
    understood.classList.toggle("sk-unread", lead?.outcome in UNREAD);
    setText(wrong, frame.went_wrong.length ? `Went wrong: ${frame.went_wrong.join(", ")}` : "");
    setText(remark, frame.remark);
    setChildren(calls, frame.readings.map(callOf));
    parts.Reasoning.show(frame.reasoning, id, lead?.key);
    parts.Said.show(frame.said, id, lead?.key);
    parts.Notes.show(Object.entries(frame.notes).map((note) => note.join(":\n")).join("\n\n"), id, frame.readings[0]?.key);
    parts.Saw.show(frame.shown, id, "", images);
    parts.Believed.show(frame.believed, id, probe?.key);
  }

  return {
    node,
    plan,
    open({ entry, name, label, ...opened }, lastTurn) {
      [id, episode] = [entry.id, opened.episode];
      const tags = [...episode.tags, ...(entry.status === "done" ? [] : [entry.status])];
      setChildren(heading, [
        html("b", { title: name }, html("bdi", {}, name)),
        ...tags.map((tag) => html("span", { class: "sk-tag" }, tag)),
        html("span", { class: "sk-faint", title: label }, label),
        html("span", { class: "sk-score" }, entry.score == null ? "" : `score ${twoPlaces(entry.score)}`),
      ]);
      setText(fault, episode.error ?? "");
      setChildren(losses, lossesOf(entry, episode));
      every.hidden = !episode.calls.length;
      plan.node.hidden = !episode.roles.length;
      stage.hidden = !plan.node.hidden || !episode.pictured;
      node.classList.toggle("sk-wordy", plan.node.hidden && stage.hidden);
      charts.show(episode, lastTurn);
    },
    // `cause` is the one whose evidence is at this turn, if the reader has asked for it.
    show(frame, images, turn, cause) {
      const ended = turn >= episode.length && episode.length > 0;
      setText(title, ended ? `Ended at turn ${episode.length - 1}` : frame.title);
      node.classList.toggle("sk-ended", ended);
      Object.assign(every.dataset, { episode: id, call: frame.readings[0]?.key ?? episode.calls[0]?.key ?? "" });
      setText(evidence, cause ? causeInWords(cause) : "");
      plan.show(frame.drawing, cause?.marks);
      if (!stage.hidden) {
        stage.style.setProperty("--across", Math.ceil(Math.sqrt(images.length)) || 1);
        stage.replaceChildren(...images);
      }
      showWords(frame, stage.hidden ? images : []);
      charts.point(turn);
    },
  };
}
