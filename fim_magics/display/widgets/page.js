// What core ipywidgets cannot do from Python. It runs when the widget's style sheet loads, and
// `this` is that sheet. Every control also works without it.
const root = this.closest(".fim");
if (!root || root.fimIsWatched) return;
root.fimIsWatched = true;

// Leaving a box applies its text, which can move a button between the press and the release.
root.addEventListener("pointerdown", (event) => {
  event.target.closest("button")?.setPointerCapture(event.pointerId);
});

// A clicked chip goes away, so the rest of a double click would hit whatever takes its place.
let chipHasGone = false;
root.addEventListener("click", (event) => {
  if (event.detail > 1 && chipHasGone) {
    event.preventDefault();
    event.stopPropagation();
  } else {
    chipHasGone = Boolean(event.target.closest(".fim-chosen, .fim-suggestions"));
  }
}, true);

// HTML cannot call the kernel, so a click on an item's name is typed into a hidden box.
function follow(event) {
  const link = event.target.closest("[data-fim-item]"), box = root.querySelector(".fim-link input");
  if (!link || !box || (event.type === "keydown" && event.key !== "Enter")) return;
  event.preventDefault();
  event.stopPropagation();
  box.value = `${link.dataset.fimItem} ${Date.now()}`;
  box.dispatchEvent(new Event("change", { bubbles: true }));
  root.querySelector(".fim-tabs").scrollIntoView({ block: "nearest" });
}
root.addEventListener("click", follow);
root.addEventListener("keydown", follow, true);

// The kernel hears of Enter before it hears the new text. Moving to Save sends the text first.
root.addEventListener("keydown", (event) => {
  const box = event.target.closest(".fim-file");
  if (box && event.key === "Enter" && !event.isComposing) {
    event.preventDefault();
    const save = box.parentElement.querySelector(".fim-save");
    save.focus();
    save.click();
  }
}, true);

// A mark's title shows only after a pause, and never under a finger, so it is also written out.
root.addEventListener("pointerover", (event) => {
  const plot = event.target.closest(".fim-plot");
  const caption = plot?.querySelector(".fim-tip");
  if (!caption) return;
  const mark = event.target.closest(".fim-mark");
  for (const other of plot.querySelectorAll(".fim-mark")) {
    other.classList.toggle("fim-pointed", other.dataset.fimMark === mark?.dataset.fimMark);
  }
  if (mark) caption.textContent = mark.querySelector("title").textContent;
});

function set(element, name, value) {
  if (element.getAttribute(name) !== value) element.setAttribute(name, value);
}

function nameControls() {
  for (const note of root.querySelectorAll("[data-fim-spoken]")) {
    const { slider, names, values } = JSON.parse(note.dataset.fimSpoken);
    root.querySelectorAll(`.${slider} [role=slider]`).forEach((handle, at) => {
      const position = Number(handle.getAttribute("aria-valuenow"));
      set(handle, "aria-label", names[at]);
      set(handle, "aria-valuetext", values[position] ?? String(position));
    });
    const box = root.querySelector(`.${slider}-box input`);
    if (box) set(box, "aria-label", `exact ${slider.replace("fim-", "")}`);
  }
  for (const button of root.querySelectorAll("button.fim-turn")) {
    set(button, "aria-label", button.title);
  }
  for (const button of root.querySelectorAll(":is(.fim-tabs, .fim-columns) button")) {
    set(button, "aria-pressed", String(button.classList.contains("fim-on")));
  }
}

// After a page reload or a paste, JupyterLab no longer routes updates to the still.
function flagOldStill() {
  const foot = root.querySelector("[data-fim-revision]");
  const still = root.closest(".jp-OutputArea-child")?.nextElementSibling?.querySelector(".fim-still");
  if (foot && still) {
    set(foot, "data-fim-unsaved", String(foot.dataset.fimRevision !== still.dataset.fimRevision));
  }
}

// JupyterLab marks no widget as dead when its kernel is shut down, but its toolbar shows the change.
const kernel = root.closest(".jp-NotebookPanel")?.querySelector(".jp-Toolbar-kernelName");
if (kernel) {
  const name = kernel.textContent;
  new MutationObserver(() => {
    if (kernel.textContent !== name) root.classList.add("jupyter-widgets-disconnected");
  }).observe(kernel, { subtree: true, childList: true, characterData: true });
}

function refresh() {
  nameControls();
  flagOldStill();
}

new MutationObserver(refresh).observe(root.closest(".jp-OutputArea") ?? root, {
  subtree: true,
  childList: true,
  attributeFilter: ["aria-valuenow", "aria-valuetext", "class"],
});
refresh();
