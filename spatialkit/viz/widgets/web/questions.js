// The questions of the open episodes. Agents that were asked the same question share its row.

function questionTable(opened) {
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
  const words = (text) => html("td", {}, html("div", { class: "sk-text sk-scroll" }, text ?? ""));
  const number = (value) => html("td", { class: "sk-number" }, twoPlaces(value));
  const cells = (answer) => {
    if (!answer) return [html("td", { colspan: 3, class: "sk-faint" }, "not asked")];
    const given = words(answer.answer);
    if (answer.outcome !== "answered") given.append(html("span", { class: "sk-tag" }, answer.outcome));
    const score = number(answer.score);
    score.classList.toggle("sk-right", answer.score === 1);
    score.classList.toggle("sk-miss", answer.score === 0);
    return [given, score, number(answer.ceiling)];
  };
  const heads = opened.flatMap(({ entry }) => [
    html("th", {}, opened.length > 1 ? entry.agent : "Answer"),
    html("th", { class: "sk-number" }, "Score"),
    html("th", { class: "sk-number", title: "An ideal observer's score, given what this agent saw" }, "Ceiling"),
  ]);
  const body = [...rows.values()].map(({ first, answers }) => {
    const question = words(first.question);
    question.prepend(html("b", {}, first.task));
    return html("tr", {}, question, words(first.truth), ...opened.flatMap((_, column) => cells(answers[column])));
  });
  const head = html("tr", {}, html("th", {}, "Question"), html("th", {}, "Truth"), ...heads);
  return { count: rows.size, table: html("table", {}, html("thead", {}, head), html("tbody", {}, ...body)) };
}

function createQuestions() {
  const summary = html("summary");
  const body = html("div", { class: "sk-scroll" });
  const node = html("details", { class: "sk-questions", hidden: true }, summary, body);
  return {
    node,
    show(opened) {
      const { count, table } = questionTable(opened);
      if (node.hidden) node.open = count <= 3;
      node.hidden = !count;
      summary.textContent = count === 1 ? "The question" : `${count} questions`;
      body.replaceChildren(table);
    },
  };
}
