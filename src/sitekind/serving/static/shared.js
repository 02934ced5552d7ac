// What the pages share. Users' text only ever becomes text nodes.

export const $ = (id) => document.getElementById(id);

export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

export async function call(path, body, type = "application/json") {
  const sent = type === "application/json" ? JSON.stringify(body) : body;
  const options = body === undefined ? {} : { method: "POST", headers: { "content-type": type }, body: sent };
  const response = await fetch(path, options).catch(() => {
    throw new Error("The server does not answer. Is it still running?");
  });
  if (!response.ok) throw new Error((await response.json().catch(() => ({}))).detail ?? response.statusText);
  return response;
}

export function marked(span, largest) {
  const mark = element("mark", span.importance > 0 ? "for" : "against", span.text);
  mark.style.setProperty("--weight", Math.abs(span.importance) / largest);
  mark.title = span.importance.toFixed(2);
  return mark;
}

export const largestOf = (spans) => Math.max(1e-9, ...spans.map((span) => Math.abs(span.importance)));

// Spans count code points, where JavaScript's strings count UTF-16 units.
export function highlighted(text, spans) {
  const letters = [...text], parts = [], largest = largestOf(spans);
  let end = 0;
  for (const span of spans) {
    const there = letters.slice(span.start, span.end).join("");
    if (span.start < end || there !== span.text || Math.abs(span.importance) < 0.15 * largest) continue;
    parts.push(letters.slice(end, span.start).join(""), marked(span, largest));
    end = span.end;
  }
  return [...parts, letters.slice(end).join("")];
}
