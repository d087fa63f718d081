// What is wrong with the layout of the page that is open, as a list of sentences. axe finds none of these.
() => {
  const faults = [];
  const all = (selector) => [...document.querySelectorAll(selector)].filter((each) => each.checkVisibility());
  const named = (each) => each.outerHTML.slice(0, 100);
  const isInView = (each) => each.getBoundingClientRect().right <= Math.min(innerWidth, each.closest(".scroll")?.getBoundingClientRect().right ?? Infinity) + 1;

  if (document.documentElement.scrollWidth > innerWidth) {
    faults.push(`The page is wider than the screen: ${all("main *:not(.scroll *)").filter((each) => !isInView(each)).slice(-1).map(named)}`);
  }
  for (const each of all(".scroll :is(.tag, button:not(.sort), input, select)")) {
    if (!isInView(each)) faults.push(`A decision or a control is out of view: ${named(each)}`);
  }
  for (const card of all(".card:not(.scroll, :has(.chart))")) {
    if (card.scrollWidth > card.clientWidth + 1) faults.push(`Something spills out of its card: ${named(card)}`);
  }

  // A run of more than twenty letters may have to break on a phone.
  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  const range = document.createRange();
  while (texts.nextNode()) {
    const text = texts.currentNode;
    if (text.parentElement.closest("svg, code, textarea, select") || !text.parentElement.checkVisibility()) continue;
    range.selectNode(text);
    if (range.getClientRects().length < 2) continue;
    for (const { 0: word, index } of text.data.matchAll(/(?<=^|[\s-])[\p{L}\p{N}.%]{2,20}(?=$|[\s-]|[,:]\s)/gu)) {
      range.setStart(text, index);
      range.setEnd(text, index + word.length);
      if (new Set([...range.getClientRects()].map(({ top }) => top)).size > 1) faults.push(`“${word}” is broken: ${named(text.parentElement)}`);
    }
  }

  // WCAG 2.4.11: whatever has the focus is not wholly hidden. Of a long run of like controls, a few are enough.
  const seen = new Map();
  for (const each of all("a[href], button, input, select, textarea, summary, [tabindex='0']")) {
    const kind = [each, each.parentElement].map(({ tagName, className }) => `${tagName}.${className}`).join();
    if (each.matches(":disabled") || seen.set(kind, (seen.get(kind) ?? 0) + 1).get(kind) > 3) continue;
    each.focus();
    const middle = (from, to, most) => (Math.max(from, 0) + Math.min(to, most)) / 2;
    const isOnTop = ({ left, right, top, bottom }) => each.contains(document.elementFromPoint(middle(left, right, innerWidth), middle(top, bottom, innerHeight)));
    if (![...each.getClientRects()].some(isOnTop)) faults.push(`The focus is hidden: ${named(each)}`);
  }
  document.activeElement.blur();
  return [...new Set(faults)].slice(0, 5);
}
