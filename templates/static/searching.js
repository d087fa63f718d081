// Finding a name however it is typed. app/web/forms/searching.py does the same on the server.
const LETTERS = { æ: "ae", œ: "oe", ø: "o", ł: "l", đ: "d", ð: "d", þ: "th", ħ: "h", ı: "i", ß: "ss", ς: "σ" };

export const wordsOf = (text) =>
  text
    .replace(/['`\u00b4\u2018\u2019\u201b\u2032\u02b9-\u02bf]/g, "")
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[\p{M}\p{Cf}]/gu, "")
    .replace(/[^\0-~]/g, (letter) => LETTERS[letter] ?? letter)
    .match(/[\p{L}\p{N}]+/gu) ?? [];

// What is searched has no gaps, so that "smithjones" finds Smith-Jones.
export const searchKey = (text) => wordsOf(text).join("");

// A browser suggests only the options that hold just what was typed, in their value or in their label.
export function suggestLoosely(input) {
  let keys;
  input.addEventListener("input", () => {
    const [options, typed, wanted] = [[...input.list.options], input.value, wordsOf(input.value)];
    keys ??= options.map(({ value }) => searchKey(value));
    options.forEach((option, n) => {
      const isFound = wanted.length > 0 && wanted.every((word) => keys[n].includes(word));
      if (isFound && !option.value.toLowerCase().includes(typed.toLowerCase())) option.label = `${option.value}, for “${typed}”`;
      else option.removeAttribute("label");
    });
  });
}
