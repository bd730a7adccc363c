// The questions of the open episodes. Agents that were asked the same question share its row.

// The answers that lost points to `cause` are marked.
function questionTable(opened, cause) {
  const rows = new Map();
  opened.forEach(({ episode }, column) => {
    const asked = new Map();
    for (const answer of episode.answers) {
      const same = JSON.stringify([answer.task, answer.question, answer.truth]);
      asked.set(same, (asked.get(same) ?? 0) + 1);
      const key = same + asked.get(same);
      if (!rows.has(key)) rows.set(key, { first: answer, answers: [] });
      rows.get(key).answers[column] = answer;
    }
  });
  const words = (text) => html("td", {}, html("div", { class: "sk-text" }, text ?? ""));
  const number = (value) => html("td", { class: "sk-number" }, twoPlaces(value));
  const cells = (answer, id) => {
    if (!answer) return [html("td", { colspan: 3, class: "sk-faint" }, "not asked")];
    const given = words(answer.answer);
    const lost = Object.entries(answer.causes).filter(([, points]) => points >= 0.005);
    given.append(...lost.map(([name, points]) => html("div", { class: "sk-faint" }, `Lost ${twoPlaces(points)} to “${name}”`)));
    // An unfinished episode has no causes yet, and a suite need not trace them to its answers.
    const kind = answer.outcome === "answered" ? answer.error_kind : answer.outcome;
    if (kind && !lost.length) given.append(html("span", { class: "sk-tag" }, kind));
    given.classList.toggle("sk-evidence", id === cause?.id && cause.cause in answer.causes);
    if (answer.key) given.append(callButton(id, answer.key, {}, "Read the reply"));
    const score = number(answer.score);
    score.classList.toggle("sk-right", answer.score === 1);
    score.classList.toggle("sk-miss", answer.score === 0);
    return [given, score, number(answer.ceiling)];
  };
  const heads = opened.flatMap(({ name }) => [
    html("th", {}, opened.length > 1 ? name : "Answer"),
    html("th", { class: "sk-number" }, "Score"),
    html("th", { class: "sk-number", title: "An ideal observer's score, given what this agent saw" }, "Ceiling"),
  ]);
  const body = [...rows.values()].map(({ first, answers }) => {
    const question = words(first.question);
    question.prepend(html("b", {}, first.task));
    return html("tr", {}, question, words(first.truth), ...opened.flatMap(({ entry }, column) => cells(answers[column], entry.id)));
  });
  const head = html("tr", {}, html("th", {}, "Question"), html("th", {}, "Truth"), ...heads);
  return { head, body };
}

function createQuestions() {
  const summary = html("summary");
  const [heads, rows] = [html("thead"), html("tbody")];
  const table = html("div", { class: "sk-scroll", tabindex: 0 }, html("table", {}, heads, rows));
  const node = html("details", { class: "sk-questions", hidden: true }, summary, table);
  return {
    node,
    // Opens the table if any answer is marked, and gives the row of the first.
    reveal() {
      const row = rows.querySelector("tr:has(.sk-evidence)");
      if (row) node.open = true;
      return row;
    },
    show(opened, cause) {
      const { head, body } = questionTable(opened, cause);
      const count = body.length;
      if (node.hidden) node.open = count <= 3;
      node.hidden = !count;
      summary.textContent = count === 1 ? "The question" : `${count} questions`;
      setChildren(heads, [head]);
      setChildren(rows, body);
    },
  };
}
