"use strict";
// A session's text enters the page only through append(), which makes text nodes.

const byId = (id) => document.getElementById(id);
const session = JSON.parse(byId("data").textContent);
let branch;
let query = null; // a RegExp while the reader searches

function el(name, attributes, ...children) {
  const drawn = ["svg", "rect", "title"].includes(name);
  const node = drawn ? document.createElementNS("http://www.w3.org/2000/svg", name) : document.createElement(name);
  for (const [key, value] of Object.entries(attributes)) {
    if (value !== false) node.setAttribute(key, value);
  }
  for (const child of children.flat(2)) {
    if (child) node.append(child);
  }
  return node;
}

const count = (n) => (n < 1e3 ? `${n}` : n < 1e6 ? `${(n / 1e3).toFixed(1)}k` : `${(n / 1e6).toFixed(1)}M`);
const duration = (ms) => (ms < 1e3 ? `${ms} ms` : `${(ms / 1e3).toFixed(1)} s`);
const sum = (list, of) => list.reduce((total, x) => total + (of(x) || 0), 0);
const itemsOf = (b) => b.items.map((id) => session.items[id]);
const stepsOf = (b) => itemsOf(b).filter((item) => item.n);
const link = (b, n) => `#${encodeURIComponent(b.name)}${n ? `/${n}` : ""}`;
const hits = (...texts) => query !== null && texts.some((text) => text && query.test(text));
const callHits = (c) => hits(c.subject, c.args, c.sent, c.raw);
const itemHits = (item) => hits(item.text, item.thought, item.diff) || (item.calls ?? []).some(callHits);

// marked returns text with the matches of the search picked out.
function marked(text) {
  return query ? text.split(query).map((part, i) => (i % 2 ? el("mark", {}, part) : part)) : [text];
}

// prose shows code, code blocks and bold as such, and all else as it was written.
function prose(text, style = "") {
  if (!text) return null;
  const inline = (words) =>
    words.split(/`([^`\n]+)`|\*\*([^*\n]+)\*\*/).flatMap((part, i) => {
      if (part === undefined) return [];
      return i % 3 ? el(i % 3 === 1 ? "code" : "b", {}, marked(part)) : marked(part);
    });
  const blocks = text.trim().split(/\n*^```.*\n?/m);
  return el("div", { class: `prose ${style}` }, blocks.map((block, i) => (i % 2 ? el("pre", {}, marked(block)) : inline(block))));
}

// fold builds its body only when it is first opened, which keeps a long session quick.
function fold(open, summary, body) {
  const node = el("details", { class: "call", open }, el("summary", {}, summary));
  const fill = () => node.append(...body().filter(Boolean));
  if (open) fill();
  else node.addEventListener("toggle", fill, { once: true });
  return node;
}

function panes(...list) {
  const pane = ([title, text]) => el("section", {}, title && el("h2", {}, title), el("pre", { tabindex: 0 }, marked(text)));
  return el("div", { class: "panes" }, list.map(pane));
}

function argumentsOf(call) {
  const show = (value) => (typeof value === "string" ? value : JSON.stringify(value));
  const rest = Object.entries(JSON.parse(call.args)).filter(([, value]) => value !== call.subject);
  return rest.map(([name, value]) => `${name}: ${show(value)}`).join("\n");
}

function figures(images = []) {
  return images.map(({ caption, blob }) => {
    const src = session.pictures[blob];
    return el("figure", { class: "picture" }, src && el("img", { src, alt: caption }), el("figcaption", {}, caption, !src && " (left out)"));
  });
}

function drawCall(call) {
  const saved = call.rawTokens > call.tokens * 1.2 && `${count(call.rawTokens)} → ${count(call.tokens)} tokens`;
  const summary = [
    el("span", { class: call.ok ? "good" : "bad", title: call.ok ? "succeeded" : "failed" }, call.ok ? "✓" : "✗"),
    el("small", {}, call.tool),
    el("code", {}, marked(call.subject)),
    el("small", { class: "measures" }, [saved, call.ms && duration(call.ms)].filter(Boolean).join(" · ")),
  ];
  const body = () => [
    call.args && panes(["Arguments", argumentsOf(call)]),
    call.raw ? panes(["Sent to the model", call.sent], ["Raw", call.raw]) : panes(["", call.sent || "[no output]"]),
  ];
  const remarks = (call.remarks ?? []).map((remark) => el("p", { class: "byline" }, remark));
  return [fold(query ? callHits(call) : !call.ok, summary, body), ...figures(call.images), remarks];
}

// filesOf splits a unified diff into files, each with its styled lines.
function filesOf(diff) {
  const files = [];
  const lines = diff.replace(/\n$/, "").split("\n");
  const git = diff.startsWith("diff --git ");
  let file;
  for (const [i, line] of lines.entries()) {
    const starts = git ? line.startsWith("diff --git ") : line.startsWith("--- ") && lines[i + 1]?.startsWith("+++ ");
    if (starts || !file) files.push((file = { name: line.replace(/^(diff --git .* "?b\/|--- (a\/)?)/, ""), head: [], lines: [] }));
    if (line.startsWith("@@") || file.lines.length) {
      file.lines.push({ line, style: { "+": "added", "-": "removed", "@": "hunk" }[line[0]] ?? "" });
    } else {
      file.head.push({ line, style: "hunk" });
      if (/^\+\+\+ (?!\/dev\/null)/.test(line)) file.name = line.replace(/^\+\+\+ (b\/)?/, "");
    }
  }
  return files;
}

function drawFile({ name, head, lines }, _, files) {
  const tally = (style) => lines.filter((l) => l.style === style).length;
  const summary = [
    el("span", {}, "±"),
    el("code", {}, marked(name)),
    el("small", { class: "good" }, `+${tally("added")}`),
    el("small", { class: "bad" }, `−${tally("removed")}`),
  ];
  const rows = () => (lines.length ? lines : head).map(({ line, style }) => el("span", { class: style }, marked(line)));
  const open = query ? lines.some((l) => hits(l.line)) : files.length <= 3 && lines.length > 0 && lines.length <= 30;
  return fold(open, summary, () => [el("div", { class: "panes" }, el("pre", { class: "diff", tabindex: 0 }, rows()))]);
}

function drawStep(step) {
  const unusual = step.author === "human" || step.label !== branch.model;
  return el("article", { id: `step-${step.n}` },
    el("a", { class: "number", href: link(branch, step.n) }, `${step.n}`),
    el("p", { class: "byline" }, unusual && `By ${step.label}`, step.mistake && el("span", { class: "bad" }, `${unusual ? " · " : ""}Marked as a mistake`)),
    prose(step.thought, "thought"),
    prose(step.text),
    (step.calls ?? []).flatMap(drawCall),
    step.diff && filesOf(step.diff).map(drawFile));
}

function drawEvent(item) {
  if (item.kind === "message" && item.author === "human") {
    return el("article", {}, el("span", { class: "number", title: "The user" }, "❯"), prose(item.text, "said"), figures(item.images));
  }
  const style = item.status ? `verdict ${item.status}` : "";
  if (!item.text) return el("article", { class: "aside" }, el("p", { class: style }, item.label));
  return el("article", { class: "aside" },
    el("details", { open: hits(item.text) || item.text.length < 400 }, el("summary", { class: style }, item.label), prose(item.text)));
}

// partings lists, for each place in this branch, the branches that go another way there.
function partings() {
  const places = new Map();
  for (const other of session.branches) {
    const at = other.items.findIndex((id, i) => id !== branch.items[i]);
    if (at >= 0) places.set(at, [...(places.get(at) ?? []), [other, itemsOf(other).slice(at).find((item) => item.n)?.n]]);
  }
  return places;
}

function drawTimeline() {
  const items = itemsOf(branch);
  const places = query ? new Map() : partings();
  const parting = (at) => places.has(at) &&
    el("p", { class: "parting" }, "From here, see also", places.get(at).map(([b, n]) => el("a", { href: link(b, n) }, b.name)));
  const shown = new Set(query ? items.filter(itemHits) : items);
  const rows = items.map((item, at) => shown.has(item) && [parting(at), item.n ? drawStep(item) : drawEvent(item)]);
  byId("timeline").replaceChildren(el("div", { class: shown.size > 100 && "long" }, rows, parting(items.length)));

  const entry = (step) => el("a", { href: link(branch, step.n) },
    el("small", {}, `${step.n}`),
    el("span", {}, (step.calls?.[0].subject || (step.text || step.thought || "").replace(/[*`#]/g, "")).slice(0, 80)),
    step.calls?.some((call) => !call.ok) && el("span", { class: "bad" }, "✗"));
  byId("outline").replaceChildren(el("div", {}, el("h2", {}, "Steps"), [...shown].filter((item) => item.n).map(entry)));
  byId("found").textContent = query ? `Found in ${shown.size} of ${items.length} entries` : "";
}

function drawBranches() {
  if (session.branches.length < 2) return;
  const entry = (b) => el("a", { href: link(b), "aria-current": b === branch && "true" },
    el("span", {}, b.name),
    el("small", {}, `${b.reason || "first"} · ${stepsOf(b).length} steps`),
    query ? el("small", {}, `${itemsOf(b).filter(itemHits).length} found`) : el("small", { class: b.outcome }, b.outcome));
  const ordered = [...session.branches].sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
  byId("branches").replaceChildren(el("div", {}, el("h2", {}, "Branches"), ordered.map(entry)));
}

function drawFigures() {
  const steps = stepsOf(branch);
  const calls = steps.flatMap((step) => step.calls ?? []);
  const [input, output, cost] = ["input", "output", "cost"].map((key) => sum(steps, (step) => step.usage?.[key]));
  const raw = sum(calls, (call) => Math.max(call.rawTokens ?? 0, call.tokens));
  const saved = Math.round(100 * (1 - sum(calls, (call) => call.tokens) / raw));
  const figure = (name, value, style = "") => value && el("div", {}, el("dt", {}, name), el("dd", { class: style }, value));
  byId("figures").replaceChildren(...[
    figure("Outcome", branch.outcome || "open", branch.outcome),
    figure("Steps", `${steps.length}`),
    figure("Tokens in / out", input && `${count(input)} / ${count(output)}`),
    figure("Output compressed away", saved > 0 && `${saved}%`),
    figure("Cost", cost && `$${cost.toFixed(cost < 1 ? 3 : 2)}`),
  ].filter(Boolean));
  const started = session.started && new Date(session.started).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  byId("about").textContent = [branch.model, started, ...(session.tags ?? []).map((tag) => `#${tag}`)].filter(Boolean).join("  ·  ");
}

function drawChart() {
  const steps = stepsOf(branch);
  const peak = steps.reduce((most, step) => Math.max(most, step.context ?? 0), 1);
  const bars = [];
  let rewritten = false, rewrites = 0;
  for (const item of itemsOf(branch)) {
    if (item.kind === "compaction") [rewritten, rewrites] = [true, rewrites + 1];
    if (!item.n) continue;
    const height = (100 * (item.context ?? 0)) / peak;
    const bar = el("rect", { x: item.n - 1, y: 100 - height, width: 0.9, height, class: rewritten && "rewritten" },
      el("title", {}, `Step ${item.n}: ${count(item.context ?? 0)} tokens`));
    bar.addEventListener("click", () => (location.hash = link(branch, item.n)));
    bars.push(bar);
    rewritten = false;
  }
  const summary = `peak ${count(peak)}${branch.window ? ` of ${count(branch.window)}` : ""} tokens`;
  byId("chart").hidden = steps.length < 2;
  byId("chart").replaceChildren(
    el("svg", { viewBox: `0 0 ${steps.length} 100`, preserveAspectRatio: "none", role: "img", "aria-label": `Context by step, ${summary}` }, bars),
    el("figcaption", {}, el("span", {}, `Context at each step${rewrites ? "; a solid bar follows a rewrite" : ""}`), el("span", {}, summary)));
}

// The address names the branch and the step, so a link to either can be shared.
function navigate() {
  const [name, n] = location.hash.split("/");
  const wanted = session.branches.find((b) => link(b) === name) ?? session.branches[0];
  if (wanted !== branch) {
    branch = wanted;
    for (const draw of [drawFigures, drawChart, drawBranches, drawTimeline]) draw();
  }
  document.querySelector(".here")?.classList.remove("here");
  byId(`step-${n}`)?.firstChild.classList.add("here");
  byId(`step-${n}`)?.scrollIntoView();
}

let typing;
byId("search").addEventListener("input", ({ target: { value } }) => {
  clearTimeout(typing);
  typing = setTimeout(() => {
    query = value.length > 1 ? new RegExp(`(${value.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")})`, "i") : null;
    drawBranches();
    drawTimeline();
  }, 150);
});
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === byId("search")) return;
  event.preventDefault();
  byId("search").select();
});
addEventListener("hashchange", navigate);
byId("session").textContent = session.id;
navigate();
