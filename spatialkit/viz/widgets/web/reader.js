// Any call of an episode, whole: what was understood, then its reply, reasoning, prompt and a method's notes.

const ROLES = { system: "System", user: "User", assistant: "Assistant" };
const UNREAD = {
  unparsable: "Nothing: the reply could not be read",
  truncated: "Nothing: the reply was cut off, so it is not read",
  refused: "Nothing: the reply was a refusal",
};

const understoodAs = ({ outcome, understood }) => UNREAD[outcome] ?? understood ?? "";
const passageOf = (title, words) => html("section", {}, html("h4", {}, title), html("div", { class: "sk-text" }, words));

// The viewer opens the reader at a click on any of these.
const callButton = (id, key, attributes, ...children) =>
  html("button", { "data-episode": id, "data-call": key, ...attributes }, ...children);

function callFacts({ reply, tokens, cost_usd, seconds, finish, raw_finish }) {
  const counts = Object.entries(tokens).filter(([, count]) => count);
  return [
    `${reply.length.toLocaleString("en")} characters`,
    ...counts.map(([name, count]) => `${count.toLocaleString("en")} ${name.replaceAll("_", " ")}`),
    cost_usd && `$${cost_usd.toPrecision(2)}`,
    seconds >= 0.05 && `${seconds.toFixed(1)} s`,
    (raw_finish || finish !== "stop") && `finish: ${raw_finish ?? finish}`,
  ].filter(Boolean).join(" · ");
}

function createReader(ask, loadImage) {
  let id, episode, key, call, part;
  const select = html("select", { "aria-label": "Call", onchange: () => read(select.value) });
  const move = (step) => () => read(episode.calls[select.selectedIndex + step]?.key ?? key);
  const verdict = html("div", { class: "sk-verdict sk-scroll" });
  const related = html("div", { class: "sk-calls" });
  const facts = html("div", { class: "sk-faint" });
  const tabs = html("div", { class: "sk-bar sk-tabs" });
  const body = html("div", { class: "sk-whole sk-scroll", tabindex: 0 });
  const toEnd = html("button", { onclick: () => (body.scrollTop = body.scrollHeight) }, "To the end");
  const node = html("dialog", { class: "sk-reader", "aria-label": "The whole call", closedby: "any" },
    html("div", { class: "sk-bar" },
      iconButton("previous", "Previous call", move(-1)), select, iconButton("next", "Next call", move(1)),
      iconButton("close", "Close (Esc)", () => node.close())),
    verdict, related, facts, tabs, body);

  function message([role, text, images]) {
    const pictures = html("div", { class: "sk-pictures" });
    Promise.all(images.map((digest, place) => loadImage(id, digest, place))).then((all) => pictures.append(...all));
    return fill(passageOf(ROLES[role], text), { "data-speaker": role }, [pictures]);
  }

  // A history can be megabytes long, so it is laid out only when asked for.
  function prompt() {
    const earlier = call.prompt.slice(0, -1);
    const history = html("details", { hidden: !earlier.length }, html("summary", {}, `Earlier messages (${earlier.length})`));
    history.addEventListener("toggle", () => history.append(...earlier.map(message)), { once: true });
    return [history, ...call.prompt.slice(-1).map(message)];
  }

  function turnTo(wanted) {
    const notes = Object.entries(call.notes);
    const parts = {
      Reply: () => [html("div", { class: "sk-text" }, call.reply)],
      Reasoning: call.reasoning && (() => [html("div", { class: "sk-text" }, call.reasoning)]),
      Prompt: prompt,
      Notes: notes.length && (() => notes.map((note) => passageOf(...note))),
    };
    part = parts[wanted] ? wanted : "Reply";
    const tab = (name) => html("button", { "aria-pressed": String(name === part), onclick: () => turnTo(name) }, name);
    tabs.replaceChildren(...Object.keys(parts).filter((name) => parts[name]).map(tab), toEnd);
    body.replaceChildren(...parts[part]());
    body.scrollTop = 0;
    if (document.activeElement !== select) body.focus();
  }

  function judged(reading) {
    if (!understoodAs(reading)) return [];
    const understood = passageOf(`${reading.label}, as understood`, understoodAs(reading));
    understood.classList.toggle("sk-unread", reading.outcome in UNREAD);
    return [understood, reading.truth ? passageOf("Truth", reading.truth) : html("div")];
  }

  async function read(wanted) {
    select.value = key = wanted;
    let next;
    try {
      next = await ask("call", { id, key });
    } catch (error) {
      return body.replaceChildren(html("div", { class: "sk-fault" }, error.message));
    }
    if (key !== wanted) return;
    call = next;
    const answer = episode.answers.find((each) => each.key === key);
    const readings = answer ? [{ ...answer, label: "Answer", understood: answer.answer }] : call.readings;
    verdict.replaceChildren(...readings.flatMap(judged));
    const { request } = episode.calls[select.selectedIndex];
    const family = episode.calls.filter((each) => each.request === request);
    related.replaceChildren(...(family.length > 1 ? family : []).map((each) =>
      html("button", { "aria-pressed": String(each.key === key), onclick: () => read(each.key) },
        each.key === request ? "The method's reply" : `Inner call ${each.key.split("#").at(-1)}`)));
    facts.textContent = callFacts(call);
    turnTo(part);
  }

  function label({ key: own, request, label: given }) {
    const place = episode.answers.findIndex((answer) => answer.key === request);
    const named = place < 0 ? given : given.replace(request, `Question ${place + 1}: ${episode.answers[place].task}`);
    return own === request ? named : `↳ ${named}`;
  }

  return {
    node,
    open(opened, wanted, wantedPart) {
      [id, episode, part] = [opened.entry.id, opened.episode, wantedPart];
      select.replaceChildren(...episode.calls.map((each) => html("option", { value: each.key }, label(each))));
      for (const box of [verdict, related, facts, tabs, body]) box.replaceChildren();
      node.showModal();
      read(wanted);
    },
  };
}
