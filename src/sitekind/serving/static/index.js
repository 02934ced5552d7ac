import { $, call, element, highlighted, largestOf, marked } from "./shared.js";

const percent = (share) => `${Math.round(100 * share)}%`;

function drawBars(into, bars) {
  into.replaceChildren(...bars.flatMap(([label, length, figure]) => {
    const bar = element("div", "bar");
    bar.style.width = `${100 * length}%`;
    return [element("span", "", label), element("div", "", bar), element("span", "figure", figure)];
  }));
}

// Shows `result` or else the error. Only the latest call's outcome is drawn.
function showing(result, alert, ask, draw) {
  let latest = 0;
  return async (event) => {
    event?.preventDefault();
    const own = ++latest;
    result.hidden = true;
    alert.textContent = "";
    try {
      const answer = await ask();
      if (own !== latest) return;
      draw(answer);
      result.hidden = false;
    } catch (error) {
      if (own === latest) alert.textContent = error.message;
    }
  };
}

async function askSite() {
  const name = $("name").value, html = $("page").value.trim();
  const [path, body] = html ? ["v1/pages", { pages: [{ html, url: name || null }] }] : ["v1/names", { names: [name] }];
  const [row] = (await (await call(path, { ...body, explain: true })).json()).rows;
  if (row.error && !row.best_guess) throw new Error(`That cannot be read: ${row.error.replaceAll("_", " ")}.`);
  return row;
}

function drawSite(row) {
  const risks = row.risks.length ? `risks: ${row.risks.join(", ")}` : null;
  const details = [row.subtopic, row.status, ...(row.kinds ?? []), risks, row.evidence && `from the ${row.evidence}`];
  $("topic").textContent = row.topic ?? (row.best_guess ? `unsure, perhaps ${row.best_guess}` : "no topic");
  $("details").textContent = details.filter(Boolean).join(" · ");
  const spans = row.explanation, largest = largestOf(spans);
  $("reason").replaceChildren(...(row.evidence === "page"
    ? spans.filter((span) => Math.abs(span.importance) > 0.15 * largest).flatMap((span) => [marked(span, largest), " "])
    : highlighted(("status" in row ? row.domain : row.input) ?? "", spans)));
  drawBars($("probabilities"), row.probabilities.map((each) => [each.topic, each.probability, percent(each.probability)]));
}

let chosen;

async function askFile() {
  const file = chosen, format = /\.(tsv|xlsx|jsonl|parquet)$/i.exec(file.name)?.[1].toLowerCase() ?? "csv";
  const query = new URLSearchParams({ format });
  for (const name of ["column", "sheet"]) if ($(name).value) query.set(name, $(name).value);
  const response = await call(`v1/files?${query}`, file, "application/octet-stream").catch((error) => {
    if (/--column|--sheet/.test(error.message)) $("choice").hidden = false;
    throw new Error(error.message.replace(/Use --(column|sheet)/, "Name the $1 above"));
  });
  const name = `${file.name.replace(/\.\w+(\.gz)?$/, "")}-labelled.${format}`;
  return [JSON.parse(response.headers.get("x-segments")), await response.blob(), name];
}

function drawFile([{ unsure = 0, "no name": unread = 0, ...topics }, labelled, name]) {
  const counts = Object.values(topics), sure = counts.reduce((a, b) => a + b, 0), most = Math.max(...counts);
  const [a, b, c] = [sure, unsure, unread].map((count) => count.toLocaleString("en"));
  $("counts").textContent = `${a} with a topic, ${b} unsure, ${c} with no name.`;
  drawBars($("segments"), Object.entries(topics).map(([topic, count]) => [topic, count / most, count.toLocaleString("en")]));
  URL.revokeObjectURL($("download").href);
  Object.assign($("download"), { href: URL.createObjectURL(labelled), download: name });
}

const labelFile = showing($("result"), $("file-error"), askFile, drawFile);

function choose(file) {
  if (!file) return;
  chosen = file;
  $("choice").reset();
  $("choice").hidden = true;
  labelFile();
}

$("site").onsubmit = showing($("answer"), $("site-error"), askSite, drawSite);
$("choice").onsubmit = labelFile;
$("file").onchange = () => choose($("file").files[0]);
for (const kind of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(kind, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    $("drop").classList.toggle("over", kind === "dragover");
    if (kind === "drop") choose(event.dataTransfer.files[0]);
  });
}
