// Steps through the slides. What each of them shows and lights up is decided in Python.

const byId = (id) => document.getElementById(id);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const picture = byId("picture");
const panel = byId("steps");
const slides = all("li").map((item) => ({ item, ...JSON.parse(item.dataset.slide) }));
const last = slides.length - 1;
const find = (selectors) => Object.fromEntries(selectors.map((x) => [x, all(x, picture)]));
const toShow = find(slides.flatMap((slide) => slide.shows));
const toWrite = find(slides.flatMap((slide) => Object.keys(slide.writes)));
let position = 0;
let showAll = false;
let timer = null;

function show(wanted) {
  position = Math.max(0, Math.min(last, wanted));
  const slide = slides[position];
  replay();
  all(".lit").forEach((part) => part.classList.remove("lit"));
  slide.lit.forEach((id) => byId(id).classList.add("lit"));
  for (const { item, phase } of slides) {
    item.hidden = phase !== slide.phase;
    item.classList.toggle("current", item === slide.item);
  }
  document.body.className = slide.phase.toLowerCase();
  const phase = slide.phase === "Update" ? "Update" : `${slide.phase} pass`;
  byId("heading").textContent = `${phase} · step ${position + 1} of ${last + 1}`;
  byId("slider").value = position;
  byId("back").disabled = position === 0;
  byId("next").disabled = position === last;
  const cells = all("[data-uses]", slide.item);
  choose(cells.find((cell) => cell.textContent !== "0") ?? cells[0]);
  arrange();
  // A notebook's frame has no address of its own.
  if (location.protocol !== "about:") history.replaceState(null, "", `#step-${position + 1}`);
}

// Replaying from the first slide makes going back, and jumping, the same as going on.
function replay() {
  const past = slides.slice(0, position + 1);
  const shown = new Set(past.flatMap((slide) => slide.shows));
  past.flatMap((slide) => slide.hides).forEach((selector) => shown.delete(selector));
  for (const [selector, elements] of Object.entries(toShow)) {
    for (const element of elements) {
      const isBox = element.matches(".node:not(.label)"); // a box stays, and only pales
      element.classList.toggle(isBox ? "waiting" : "unknown", !shown.has(selector));
    }
  }
  const written = Object.assign({}, ...past.map((slide) => slide.writes));
  for (const [selector, texts] of Object.entries(toWrite)) {
    texts.forEach((text, i) => (text.textContent = written[selector]?.[i] ?? text.dataset.first));
  }
}

// Shrinks a crowded slide until it fits, and gives the picture the rest.
function arrange() {
  const { item, lit } = slides[position];
  const { width, height } = picture.querySelector("svg").viewBox.baseVal;
  const lacksHeight = innerHeight <= 480 || width < 1.25 * height;
  document.documentElement.className = lacksHeight && innerWidth > 1.3 * innerHeight ? "beside" : "";
  for (let percent = 100; percent >= 55; percent -= 5) {
    item.style.fontSize = `max(11px, ${percent}%)`;
    const matrices = all(".matrices > div", item);
    const tooWide = matrices.some((matrix) => matrix.offsetWidth > panel.clientWidth);
    const wrapped = matrices.some((matrix) => matrix.offsetTop > matrices[0].offsetTop);
    const couldUnwrap = wrapped && percent > 75 && panel.clientWidth > 600;
    if (item.scrollHeight <= panel.clientHeight && !tooWide && !couldUnwrap) break;
  }
  panel.scrollTo(0, 0);
  aim(picture, lit.map(byId), showAll);
}

// Marks the cells that made one cell of a result, and writes out its arithmetic.
function choose(cell) {
  if (!cell) return;
  const item = cell.closest("li");
  const uses = cell.dataset.uses.split(" ");
  for (const other of all("td", item)) {
    other.classList.toggle("used", uses.includes(other.dataset.cell));
    other.classList.toggle("chosen", other === cell);
  }
  item.querySelector(".cell span").textContent = cell.dataset.name;
  item.querySelector(".cell b").textContent = cell.dataset.arithmetic;
}

function play(on) {
  clearInterval(timer);
  timer = on ? setInterval(advance, 2500) : null;
  byId("play").textContent = on ? "Pause" : "Play";
}

function advance() {
  show(position + 1);
  if (position === last) play(false);
}

function go(wanted) {
  play(false);
  show(wanted);
}

function goToAddress() {
  go(Number(location.hash.match(/^#step-(\d+)$/)?.[1] ?? 1) - 1);
}

function goToNextSlideAbout(id) {
  const found = slides.flatMap((slide, i) => (slide.about.includes(id) ? [i] : []));
  go(found.find((i) => i > position) ?? found[0]);
}

function start() {
  // A notebook may load the page before it shows it, and until then no text has a size.
  if (!picture.getBoundingClientRect().width) return requestAnimationFrame(start);
  for (const text of Object.values(toWrite).flat()) {
    text.dataset.first = text.textContent;
    text.removeAttribute("textLength"); // which would stretch other words
  }
  window.onresize = arrange;
  window.onhashchange = goToAddress;
  goToAddress();
}

for (const id of new Set(slides.flatMap((slide) => slide.about))) {
  byId(id).classList.add("link");
  byId(id).onclick = () => goToNextSlideAbout(id);
}
for (const cell of all("[data-uses]")) cell.onclick = cell.onfocus = () => choose(cell);
for (const button of all("#phases button")) button.onclick = () => go(Number(button.value));
byId("slider").max = last;
byId("slider").oninput = (event) => go(event.target.valueAsNumber);
byId("back").onclick = () => go(position - 1);
byId("next").onclick = () => go(position + 1);
byId("play").onclick = () => {
  if (!timer && position === last) show(0);
  play(!timer);
};
byId("zoom").onclick = () => {
  showAll = !showAll;
  byId("zoom").textContent = showAll ? "Close in" : "Show all";
  arrange();
};
// A button that was clicked gives up the focus, or Space would press it again.
document.onclick = (event) => event.detail && event.target.closest("button")?.blur();
document.onkeydown = (event) => {
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  if (event.key === " " && event.target.matches("button:enabled")) return;
  const [back, next] = [position - 1, position + 1];
  const keys = { ArrowLeft: back, PageUp: back, ArrowRight: next, PageDown: next };
  const wanted = { ...keys, " ": event.shiftKey ? back : next, Home: 0, End: last }[event.key];
  if (wanted === undefined) return;
  event.preventDefault();
  go(wanted);
};
start();
