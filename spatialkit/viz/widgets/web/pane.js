// One episode at one turn: its map or picture, its curves, and the words that passed.

function createPassage(title) {
  const pictures = html("div", { class: "sk-pictures" });
  const text = html("div", { class: "sk-text" });
  let scrolled = false; // asking the element would force a layout
  const body = html("div", { class: "sk-scroll", tabindex: 0, onscroll: () => (scrolled = body.scrollTop > 0) }, pictures, text);
  const node = html("section", { "data-part": title.toLowerCase() }, html("h4", {}, title), body);
  return {
    node,
    show(words, images = []) {
      if (scrolled && text.textContent !== words) body.scrollTop = 0;
      text.textContent = words;
      pictures.replaceChildren(...images);
    },
  };
}

function createPane(shared, seek, close) {
  const plan = createPlan(shared);
  const curves = createCurves(seek);
  const stage = html("div", { class: "sk-stage" });
  const heading = html("div", { class: "sk-heading" });
  const title = html("div", { class: "sk-title" });
  const wrong = html("div", { class: "sk-wrong" });
  const fault = html("div", { class: "sk-fault" });
  const parts = Object.fromEntries(["Reasoning", "Said", "Saw", "Believed"].map((name) => [name, createPassage(name)]));
  const node = html("div", { class: "sk-pane" },
    html("header", {}, heading, iconButton("close", "Remove from the comparison", close)),
    fault,
    html("div", { class: "sk-scene" }, plan.node, stage, curves.node),
    html("div", { class: "sk-words" }, title, wrong, ...Object.values(parts).map((part) => part.node)));
  let episode;

  return {
    node,
    plan,
    open(entry, opened, lastTurn) {
      episode = opened;
      const tags = [...episode.tags, ...(entry.status === "done" ? [] : [entry.status])];
      heading.replaceChildren(
        html("b", { title: entry.agent }, entry.agent),
        ...tags.map((tag) => html("span", { class: "sk-tag" }, tag)),
        html("span", { class: "sk-faint", title: entry.label }, entry.label),
        html("span", { class: "sk-score" }, entry.score == null ? "" : `score ${twoPlaces(entry.score)}`));
      fault.textContent = episode.error ?? "";
      plan.node.hidden = !episode.roles.length;
      stage.hidden = !plan.node.hidden || !episode.parts.includes("images");
      node.classList.toggle("sk-wordy", plan.node.hidden && stage.hidden);
      wrong.hidden = !episode.parts.includes("believed");
      parts.Reasoning.node.hidden = !episode.parts.includes("reasoning");
      parts.Believed.node.hidden = !episode.parts.includes("believed");
      curves.show(episode.curves, lastTurn);
    },
    show(frame, images, turn) {
      const ended = turn >= episode.length && episode.length > 0;
      title.textContent = title.title = ended ? `Ended at turn ${episode.length - 1}` : frame.title;
      node.classList.toggle("sk-ended", ended);
      wrong.textContent = wrong.title = frame.went_wrong.length ? `Went wrong: ${frame.went_wrong.join(", ")}` : "";
      plan.show(frame.drawing);
      if (!stage.hidden) {
        stage.style.setProperty("--across", Math.ceil(Math.sqrt(images.length)) || 1);
        stage.replaceChildren(...images);
      }
      parts.Reasoning.show(frame.reasoning);
      parts.Said.show(frame.said);
      parts.Saw.show(frame.shown, stage.hidden ? images : []);
      parts.Believed.show(frame.believed);
      curves.point(turn);
    },
  };
}
