// Keeps the live parts of a page current, and shows that a slow change is under way.
const policy = window.trustedTypes?.createPolicy("page", { createHTML: (html) => html });
const live = document.getElementById("live");

async function refresh() {
  try {
    if (!live.checked || document.hidden) return;
    const html = await (await fetch(location.href, { headers: { "X-Refresh": "1" } })).text();
    const page = new DOMParser().parseFromString(policy?.createHTML(html) ?? html, "text/html");
    for (const part of document.querySelectorAll("[data-live]")) {
      const fresh = page.getElementById(part.id);
      if (fresh && !part.contains(document.activeElement) && !fresh.isEqualNode(part)) part.replaceWith(fresh);
    }
  } catch {
    // The server may be restarting.
  } finally {
    setTimeout(refresh, 3000);
  }
}

if (live) {
  live.parentElement.hidden = false;
  setTimeout(refresh, 3000);
}
document.addEventListener("submit", (event) => {
  if (event.target.hasAttribute("aria-busy")) event.preventDefault();
  event.target.setAttribute("aria-busy", true);
});
addEventListener("pageshow", () => document.querySelector("form[aria-busy]")?.removeAttribute("aria-busy"));
