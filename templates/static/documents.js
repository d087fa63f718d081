// The link downloads a document once the server has made it. Meanwhile, this says how far that has got.
export function followDocument(card) {
  const [words, bar] = card.querySelector(".making").children;
  const isWanted = ({ name, revision }) => name === card.dataset.document && String(revision) === card.dataset.revision;
  let following = false;

  function show(text, fraction = null) {
    words.textContent = text;
    bar.hidden = !following;
    if (fraction === null) bar.removeAttribute("value");
    else bar.value = fraction;
  }

  // The first looks may come before the server has taken the order.
  async function look(patience) {
    const response = await fetch(card.dataset.orders).catch(() => null);
    const order = response?.ok ? (await response.json()).findLast(isWanted) : undefined;
    following = order ? ["waiting", "making"].includes(order.state) : patience > 0;
    if (!following) return show(order?.error ?? "");
    show(order?.in_words ?? "Making it", order?.fraction);
    setTimeout(look, 400, order ? 0 : patience - 1);
  }

  card.querySelector("a").addEventListener("click", (event) => {
    if (following) return event.preventDefault();
    following = true;
    show("Making it");
    setTimeout(look, 400, 5);
  });
}
