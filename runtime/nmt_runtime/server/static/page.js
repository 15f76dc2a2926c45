// Whatever a user, a model or a file wrote reaches the page as a text node, and never as markup.

const AUTO = "auto";
const SURE = 50; // a confidence above this
const ALTERNATIVES = 3;
const ALTERNATIVES_UP_TO = 1000; // characters
const FLAGS_SHOWN = 50;
const SAVED = "languages-1";

const byId = (id) => document.getElementById(id);
const [source, target, text, translation] = ["source", "target", "text", "translation"].map(byId);

let settings;
let languages = new Map(); // by code
let detected = null;
let lastForeignTarget;
let timer;
let pending = new AbortController();
let fileQueue = Promise.resolve();

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

async function call(path, options) {
  const response = await fetch(path, options).catch((error) => {
    throw options?.signal.aborted ? error : new Error("the server does not answer: is `nmt-runtime serve` running?");
  });
  const reply = await response.json();
  if (!response.ok) throw new Error(reply.error);
  return reply;
}

/** A message of the server's as a sentence, with what it puts in backquotes as code. */
function sentence(message) {
  const whole = message.charAt(0).toUpperCase() + message.slice(1) + (/[.?]$/.test(message) ? "" : ".");
  return whole.split("`").map((piece, index) => (index % 2 ? element("code", {}, piece) : piece));
}

function showError(message) {
  byId("error").replaceChildren(...(message ? sentence(message) : []));
}

// Languages

const nameOf = (code) => languages.get(code)?.name ?? code;
const serves = (from, to) => from !== to && Boolean(languages.get(from)?.targets.includes(to));
const sourceCode = () => (source.value === AUTO ? detected?.language : source.value);

function optionFor(code) {
  const native = settings.nmtRuntime.nativeNames[code] ?? nameOf(code);
  return new Option(native === nameOf(code) ? native : `${nameOf(code)} · ${native}`, code);
}

function choose(select, ...codes) {
  const offered = [...select.options].filter((option) => !option.disabled).map((option) => option.value);
  select.value = codes.find((code) => offered.includes(code)) ?? offered[0];
}

function fillLanguages() {
  const codes = [...languages.keys()].sort((one, other) => nameOf(one).localeCompare(nameOf(other)));
  const sources = codes.filter((from) => codes.some((to) => serves(from, to)));
  const targets = codes.filter((to) => codes.some((from) => serves(from, to)));
  source.replaceChildren(new Option("", AUTO), ...sources.map(optionFor));
  target.replaceChildren(...targets.map(optionFor));
  const [from, to] = localStorage.getItem(SAVED)?.split(" ") ?? [];
  choose(source, from, AUTO);
  choose(target, to, settings.language.target.code);
  refreshLanguages();
}

function refreshLanguages() {
  for (const option of target.options) {
    option.disabled = source.value !== AUTO && !serves(source.value, option.value);
  }
  choose(target, target.value, "en");
  if (target.value !== "en") lastForeignTarget = target.value;
  const guess = detected?.confidence > SURE ? "detected" : "a guess";
  source.options[0].text = detected ? `${nameOf(detected.language)} (${guess})` : settings.language.source.name;
  text.lang = sourceCode() ?? "";
  const back = sourceCode() ?? "en";
  const possible = serves(target.value, back);
  byId("swap").ariaDisabled = String(!possible);
  byId("swap").title = possible ? "Swap languages" : `No model here translates ${nameOf(target.value)} to ${nameOf(back)}`;
}

function languagesChanged() {
  detected = null;
  refreshLanguages();
  localStorage.setItem(SAVED, `${source.value} ${target.value}`);
  translate();
}

async function swap() {
  // The translation becomes the text, so it must be of all that was typed.
  if (byId("result").ariaBusy === "true") await translate();
  const [from, to] = [target.value, sourceCode() ?? "en"];
  if (!serves(from, to)) return showError(byId("swap").title);
  [source.value, target.value] = [from, to];
  text.value = translation.textContent || text.value;
  show(null);
  languagesChanged();
}

// Text

function interrupt() {
  clearTimeout(timer);
  pending.abort();
  pending = new AbortController();
  const length = [...text.value].length;
  byId("count").textContent = length ? `${length.toLocaleString("en")} character${length > 1 ? "s" : ""}` : "";
  byId("clear").hidden = !length;
  byId("result").ariaBusy = "true";
}

function typed() {
  interrupt();
  timer = setTimeout(translate, text.value ? settings.frontendTimeout : 0);
}

async function translate() {
  interrupt();
  const { signal } = pending;
  const q = text.value.toWellFormed();
  const alternatives = q.length <= ALTERNATIVES_UP_TO ? ALTERNATIVES : 0;
  const body = JSON.stringify({ q, source: source.value, target: target.value, alternatives });
  const request = { method: "POST", headers: { "Content-Type": "application/json" }, body, signal };
  try {
    const reply = q.trim() ? await call("translate", request) : null;
    // Someone who writes in the target language wants the other way round.
    const guess = reply?.detectedLanguage;
    const other = target.value === "en" ? lastForeignTarget : "en";
    if (guess?.language === target.value && guess.confidence > SURE && serves(target.value, other)) {
      target.value = other;
      return translate();
    }
    show(reply);
  } catch (error) {
    if (signal.aborted) return;
    show(null);
    showError(error.message);
  }
}

function show(reply) {
  detected = reply?.detectedLanguage?.confidence ? reply.detectedLanguage : null;
  refreshLanguages();
  showError("");
  translation.lang = target.value;
  showWordings(reply?.translatedText ?? "", reply?.alternatives ?? []);
  const already = reply && sourceCode() === target.value ? `This is taken to be ${nameOf(target.value)} already` : "";
  byId("route").textContent = reply?.route ?? already;
  byId("flags").replaceChildren(...flagItems(reply?.flags ?? [], text.lang, text.value.includes("\n")));
  byId("flags-section").hidden = !reply?.flags.length;
  byId("result").ariaBusy = "false";
}

function showWordings(chosen, others) {
  translation.textContent = chosen;
  byId("copy").hidden = !chosen;
  byId("alternatives-section").hidden = !others.length;
  const items = others.map((other, index) => {
    const onclick = () => {
      showWordings(other, others.with(index, chosen));
      byId("alternatives").children[index].firstChild.focus();
    };
    const properties = { type: "button", lang: translation.lang, dir: "auto", onclick };
    return element("li", {}, element("button", properties, ...difference(other, chosen)));
  });
  byId("alternatives").replaceChildren(...items);
}

/** `other`, with the words that differ from `chosen` marked, and a few words on each side of them. */
function difference(other, chosen, context = 10) {
  const [words, rival] = [other, chosen].map((each) => each.split(/(\s+)/));
  const most = Math.min(words.length, rival.length);
  let [head, tail] = [0, 0];
  while (head < most && words[head] === rival[head]) head++;
  while (head + tail < most && words.at(-1 - tail) === rival.at(-1 - tail)) tail++;
  let end = words.length - tail;
  if (end > head && !words[head].trim()) head++;
  if (end > head && !words[end - 1].trim()) end--;
  const before = (head > context ? "… " : "") + words.slice(Math.max(head - context, 0), head).join("");
  const after = words.slice(end, end + context).join("") + (end + context < words.length ? " …" : "");
  return [before, end > head ? element("mark", {}, words.slice(head, end).join("")) : "", after];
}

function flagItems(flags, lang, withLines) {
  const items = flags.slice(0, FLAGS_SHOWN).map((flag) => {
    const place = withLines && flag.kind !== "phrasebook" ? `line ${flag.line}: ` : "";
    const quoted = flag.source ? element("q", { lang, dir: "auto" }, flag.source) : "";
    return element("li", {}, ...sentence(place + flag.message), quoted);
  });
  const more = flags.length - items.length;
  return more ? [...items, element("li", {}, `And ${more} more.`)] : items;
}

async function copy() {
  try {
    await navigator.clipboard.writeText(translation.textContent);
  } catch {
    getSelection().selectAllChildren(translation);
    return showError("the browser refused to copy: the translation is selected for you");
  }
  byId("copy").textContent = "Copied";
  setTimeout(() => (byId("copy").textContent = "Copy"), 1500);
}

// Files

function addFile(file) {
  const form = new FormData();
  form.append("source", source.value);
  form.append("target", target.value);
  form.append("file", file);
  const stop = new AbortController();
  const status = element("small", {}, "Waiting…");
  const button = element("button", { type: "button", ariaLabel: `Cancel ${file.name}` }, "Cancel");
  const row = element("li", {}, element("span", {}, element("bdi", {}, file.name), status), button);
  button.onclick = () => {
    stop.abort();
    row.remove();
    byId("picker").focus();
  };
  const end = (message) => {
    status.replaceChildren(...sentence(message));
    Object.assign(button, { textContent: "Dismiss", ariaLabel: `Dismiss ${file.name}` });
  };
  byId("files").append(row);
  fileQueue = fileQueue.then(async () => {
    const { fileBytes, resultSeconds } = settings.nmtRuntime;
    row.ariaBusy = "true";
    status.textContent = `Translating into ${nameOf(form.get("target"))}…`;
    try {
      if (file.size > fileBytes) throw new Error(`the file is over the limit of ${fileBytes / 1e6} MB`);
      await file.slice(0, 1).arrayBuffer().catch(() => {
        throw new Error("this is a folder, or a file that cannot be read");
      });
      const reply = await call("translate_file", { method: "POST", body: form, signal: stop.signal });
      const link = element("a", { href: reply.translatedFileUrl, download: "" }, "Download");
      link.ariaLabel = `Download the translation of ${file.name}`;
      status.textContent = reply.route ?? "There was nothing to translate.";
      button.replaceWith(link);
      if (reply.flags.length) row.append(fileFlags(reply.flags, reply.detectedLanguage?.language ?? form.get("source")));
      setTimeout(() => {
        link.replaceWith(button);
        end("the translation has been removed from the server");
      }, resultSeconds * 1000);
    } catch (error) {
      row.className = "failed";
      end(error.message);
    }
    row.ariaBusy = "false";
  });
}

function fileFlags(flags, lang) {
  const summary = element("summary", {}, `${flags.length} ${flags.length > 1 ? "places" : "place"} worth checking`);
  const open = flags.some((flag) => flag.kind === "phrasebook");
  return element("details", { open }, summary, element("ul", { className: "flags" }, ...flagItems(flags, lang, true)));
}

function onDrag(event) {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.toggle("dragging", event.type === "dragover");
  if (event.type !== "drop") return;
  [...event.dataTransfer.files].forEach(addFile);
  byId("files").lastChild?.scrollIntoView({ block: "nearest" });
}

function describeFiles() {
  const { fileBytes, resultSeconds } = settings.nmtRuntime;
  byId("picker").accept = settings.supportedFilesFormat.join(",");
  byId("formats").textContent = settings.nmtRuntime.mainExtensions.join(" · ");
  byId("file-limits").textContent = `Up to ${fileBytes / 1e6} MB. A translation is kept for ${resultSeconds / 60} minutes.`;
}

function listen() {
  text.oninput = typed;
  text.onkeydown = (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) translate();
  };
  source.onchange = target.onchange = languagesChanged;
  byId("swap").onclick = swap;
  byId("copy").onclick = copy;
  byId("clear").onclick = () => {
    text.select();
    document.execCommand("delete"); // unlike setting the value, this can be undone
  };
  byId("picker").onchange = ({ target: picker }) => {
    [...picker.files].forEach(addFile);
    picker.value = "";
  };
  for (const type of ["dragover", "dragleave", "drop"]) document.addEventListener(type, onDrag);
}

try {
  let listed;
  [settings, listed] = await Promise.all([call("frontend/settings"), call("languages")]);
  if (!listed.length) throw new Error("no model is installed: run `nmt-runtime models install en-de`, then reload this page");
  languages = new Map(listed.map((language) => [language.code, language]));
  fillLanguages();
  describeFiles();
  listen();
  translate(); // what was typed while the page loaded
} catch (error) {
  showError(error.message);
}
