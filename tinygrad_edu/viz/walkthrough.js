const byId = (id) => document.getElementById(id);
const picture = byId("picture");
const svg = picture.querySelector("svg");
const slider = byId("slider");
const steps = [...byId("steps").children];
const gradientText = `text[fill="${picture.dataset.gradientColor}"]`;
const valueText = `text:not([font-weight]):not(${gradientText})`;
const nodes = [...svg.querySelectorAll(".node")].filter((node) => /^n\d+$/.test(node.id));
const listed = (ids) => (ids ?? "").split(" ").filter(Boolean).map(byId);
let timer = null;

// Replaying from the first step makes going back, and jumping, the same as going on.
function show(wanted) {
  const position = Math.max(0, Math.min(steps.length - 1, wanted));
  const current = steps[position];
  svg.querySelectorAll(".lit").forEach((part) => part.classList.remove("lit"));
  svg.querySelectorAll(`.edge text, .node ${gradientText}`).forEach((t) => t.classList.add("unknown"));
  nodes.forEach((node) => setKnown(node, false));
  for (const { dataset } of steps.slice(0, position + 1)) {
    listed(dataset.values).forEach((node) => setKnown(node, true));
    byId(dataset.edge)?.querySelector("text")?.classList.remove("unknown");
    const gradient = byId(dataset.node)?.querySelector(gradientText);
    if (gradient) {
      gradient.textContent = `grad ${dataset.grad}`;
      gradient.classList.remove("unknown");
    }
  }
  const lit = listed(current.dataset.lit);
  lit.forEach((part) => part.classList.add("lit"));
  if (lit.length) centre(lit[0]);
  steps.forEach((step) => (step.hidden = step !== current));
  picture.className = current.dataset.phase.toLowerCase();
  byId("heading").textContent = `${current.dataset.phase} pass · step ${position + 1} of ${steps.length}`;
  slider.value = position;
}

function setKnown(node, known) {
  node.classList.toggle("waiting", !known);
  node.querySelectorAll(valueText).forEach((text) => text.classList.toggle("unknown", !known));
}

// Scrolls the picture alone: scrollIntoView would move a notebook too.
function centre(part) {
  const [box, frame] = [part, picture].map((element) => element.getBoundingClientRect());
  picture.scrollBy(
    box.x + box.width / 2 - frame.x - frame.width / 2,
    box.y + box.height / 2 - frame.y - frame.height / 2,
  );
}

function play(on) {
  clearInterval(timer);
  timer = on ? setInterval(advance, 1800) : null;
  byId("play").textContent = on ? "Pause" : "Play";
}

function advance() {
  show(slider.valueAsNumber + 1);
  if (slider.valueAsNumber === steps.length - 1) play(false);
}

function go(position) {
  play(false);
  show(position);
}

// On a small screen the picture scrolls, rather than shrinking past legibility.
svg.style.minWidth = `${svg.viewBox.baseVal.width * 0.85}px`;
svg.style.minHeight = `${svg.viewBox.baseVal.height * 0.85}px`;
for (const text of svg.querySelectorAll(`.node ${gradientText}`)) {
  const box = text.parentNode.querySelector("path, polygon").getBBox();
  text.setAttribute("text-anchor", "middle"); // a running sum changes its length
  text.setAttribute("x", box.x + box.width / 2);
}
slider.max = steps.length - 1;
slider.oninput = () => go(slider.valueAsNumber);
byId("back").onclick = () => go(slider.valueAsNumber - 1);
byId("next").onclick = () => go(slider.valueAsNumber + 1);
byId("play").onclick = () => {
  if (!timer && slider.valueAsNumber === steps.length - 1) show(0);
  play(!timer);
};
document.onkeydown = (event) => {
  const move = { ArrowLeft: -1, PageUp: -1, ArrowRight: 1, PageDown: 1 }[event.key];
  if (move && !event.altKey && !event.metaKey) {
    event.preventDefault();
    go(slider.valueAsNumber + move);
  }
};
show(0);
