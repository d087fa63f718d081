const EVERY = 2500;

// Keeps one part of the page up to date while mail is going. With "page", all of it is loaded again at the end.
export function refresh(part) {
  let isTyping = false;
  addEventListener("input", () => (isTyping = true));

  async function look() {
    const response = document.hidden ? null : await fetch(location.href).catch(() => null);
    if (!response?.ok) return setTimeout(look, EVERY);
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html").getElementById(part.id);
    if (!fresh) return;
    if (fresh.textContent !== part.textContent) part.innerHTML = fresh.innerHTML;
    if ("refresh" in fresh.dataset) setTimeout(look, EVERY);
    else if (part.dataset.refresh === "page" && !isTyping) location.reload();
  }

  setTimeout(look, EVERY / 2);
}
