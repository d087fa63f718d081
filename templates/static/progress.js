// A reload would cancel a link that has been clicked but has not loaded yet.
let leaving = false;
addEventListener("beforeunload", () => (leaving = true));
addEventListener("pageshow", () => (leaving = false));

// Follows a job until it ends, then shows what it made.
export function follow(panel) {
  const interval = ["standard", "ratings"].includes(panel.dataset.job) ? 250 : 1000;
  const bar = panel.querySelector("progress");
  const say = (text) => panel.querySelector("[data-stage]")?.replaceChildren(text);

  async function look() {
    const response = await fetch(panel.dataset.poll).catch(() => null);
    if ([401, 404].includes(response?.status)) return location.reload();
    if (response?.ok) {
      const exam = await response.json();
      const job = exam.progress[panel.dataset.job];
      if (!["queued", "running"].includes(job.state)) return finish();
      show(job);
    } else {
      say("The server is not answering. Still trying.");
    }
    setTimeout(look, interval);
  }

  function show({ in_words, fraction }) {
    say(in_words ?? "Waiting for a worker");
    if (fraction === null) bar.removeAttribute("value");
    else bar.value = fraction;
  }

  // A page that is not waiting for the job is not reloaded under its reader.
  function finish() {
    if ("reload" in panel.dataset && !leaving) return location.reload();
    const button = Object.assign(document.createElement("button"), { textContent: "Update this page" });
    button.addEventListener("click", () => location.reload());
    panel.replaceChildren(Object.assign(document.createElement("p"), { textContent: "This has ended." }), button);
  }

  setTimeout(look, interval);
}
