// Adds type-ahead and streamed results to a page that works without them.
const form = document.querySelector("form[role=search]");
const input = form.elements.query;
const list = document.getElementById("suggestions");
const status = document.getElementById("status");
// Only pages from the server, which has escaped them, are parsed.
const policy = window.trustedTypes?.createPolicy("page", { createHTML: (html) => html });

let asking, pause, chosen = -1, typed = "";

function offer(phrases) {
  list.replaceChildren(...phrases.map((phrase, i) => {
    const option = document.createElement("li");
    option.id = `suggestion-${i}`;
    option.setAttribute("role", "option");
    option.textContent = phrase;
    return option;
  }));
  list.hidden = phrases.length === 0;
  input.setAttribute("aria-expanded", !list.hidden);
  input.removeAttribute("aria-activedescendant");
  chosen = -1;
}

function close() {
  clearTimeout(pause);
  asking?.abort();
  offer([]);
}

async function suggest() {
  asking?.abort();
  asking = new AbortController();
  typed = input.value;
  try {
    const parameters = new URLSearchParams({ name: form.elements.affiliate.value, q: typed });
    const response = await fetch(`/sayt?${parameters}`, { signal: asking.signal });
    offer(response.ok ? await response.json() : []);
  } catch (error) {
    if (error.name !== "AbortError") offer([]);
  }
}

// The choice goes round through the text as it was typed.
function choose(step) {
  const options = [...list.children];
  chosen = (chosen + step + options.length + 2) % (options.length + 1) - 1;
  options.forEach((option, i) => option.setAttribute("aria-selected", i === chosen));
  input.value = options[chosen]?.textContent ?? typed;
  if (chosen < 0) input.removeAttribute("aria-activedescendant");
  else input.setAttribute("aria-activedescendant", options[chosen].id);
}

for (const [name, value] of Object.entries({ role: "combobox", "aria-autocomplete": "list", "aria-controls": list.id, "aria-expanded": false, autocomplete: "off" })) {
  input.setAttribute(name, value);
}
input.addEventListener("input", () => {
  clearTimeout(pause);
  if (input.value.trim().length < 2) close();
  else pause = setTimeout(suggest, 100);
});
input.addEventListener("keydown", (event) => {
  if (list.hidden || event.isComposing || !["ArrowDown", "ArrowUp", "Escape"].includes(event.key)) return;
  event.preventDefault();
  if (event.key !== "Escape") return choose(event.key === "ArrowDown" ? 1 : -1);
  if (chosen >= 0) input.value = typed;
  close();
});
input.addEventListener("blur", close);
list.addEventListener("mousedown", (event) => event.preventDefault());
list.addEventListener("click", (event) => {
  if (event.target === list) return;
  input.value = event.target.textContent;
  form.requestSubmit();
});

let stream, shown = location.search;

function show(html, first) {
  const page = new DOMParser().parseFromString(policy?.createHTML(html) ?? html, "text/html");
  const focused = document.activeElement.closest("#results a")?.getAttribute("href");
  document.title = page.title;
  if (first && document.activeElement !== input) input.value = page.getElementById("query").value;
  for (const part of document.querySelectorAll("[data-swap]")) part.replaceWith(page.getElementById(part.id));
  status.textContent = [...document.querySelectorAll("#results h1, #results .notice")].map((part) => part.textContent).join(". ");
  if (!first) [...document.querySelectorAll("#results a")].find((link) => link.getAttribute("href") === focused)?.focus();
}

// Each event is the whole page again, with more domains. On any trouble the page is loaded in the usual way.
function search(parameters) {
  close();
  stream?.close();
  document.getElementById("results").setAttribute("aria-busy", true);
  let first = true;
  stream = new EventSource(`/search/stream${parameters}`);
  stream.onerror = () => {
    stream.close();
    location.assign(`/search${parameters}`);
  };
  stream.onmessage = (event) => {
    const update = JSON.parse(event.data);
    if (update.final) stream.close();
    if (update.redirect) {
      document.getElementById("results").removeAttribute("aria-busy");
      return location.assign(update.redirect);
    }
    show(update.html, first);
    if (!first) return;
    first = false;
    if (parameters !== location.search) history.pushState(null, "", `/search${parameters}`);
    shown = location.search;
    if (document.activeElement !== input) document.querySelector("#results h1").focus({ preventScroll: true });
    scrollTo(0, 0);
  };
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  search(`?${new URLSearchParams(new FormData(form))}`);
});
addEventListener("popstate", () => {
  if (location.search !== shown) location.reload();
});

// Not every browser honours a link's ping, so it is sent from here.
function count(link) {
  navigator.sendBeacon(link.getAttribute("ping"));
  link.removeAttribute("ping");
}

for (const kind of ["click", "auxclick"]) {
  document.addEventListener(kind, (event) => {
    const link = event.target.closest("#results a");
    const plain = event.button === 0 && !(event.ctrlKey || event.metaKey || event.shiftKey || event.altKey);
    if (link?.hasAttribute("ping") && event.button < 2) {
      count(link);
    } else if (plain && link?.getAttribute("href").startsWith("/search?")) {
      event.preventDefault();
      search(link.search);
    }
  });
}
