// Steps through the slides. What each of them shows and lights up is decided in Python.

// The pixels across and down by which these keys move a long slide, or with Shift the picture
const PAN = { ArrowLeft: [-60, 0], ArrowRight: [60, 0], ArrowUp: [0, -60], ArrowDown: [0, 60] };
const byId = (id) => document.getElementById(id);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const picture = byId("picture");
const panel = byId("steps");
const leave = byId("leave");
const slider = byId("slider");
const slides = all("li").map((item) => ({ item, ...JSON.parse(item.dataset.slide) }));
const last = slides.length - 1;
let position = 0;
let showAll = false;
let timer;

function show(wanted) {
  position = slider.value = clamp(wanted, 0, last);
  const { item, phase, about, uses } = slides[position];
  replay(slides.slice(0, position + 1));
  mark("current", [item]);
  mark("lit", all([...about, ...uses]));
  document.body.className = phase;
  const name = { Update: "Update", Again: "Forward again" }[phase] ?? `${phase} pass`;
  byId("heading").textContent = `${name} · step ${position + 1} of ${last + 1}`;
  // A button that was really disabled would lose the focus.
  byId("back").ariaDisabled = position === 0;
  byId("next").ariaDisabled = position === last;
  const cells = all("[data-uses]", item);
  if (cells.length) choose(cells.find((cell) => cell.textContent !== "0") ?? cells[0]);
  arrange();
  // A notebook's frame has no address of its own.
  if (window === top) history.replaceState(null, "", `#step-${position + 1}`);
}

// Gives a class to these elements alone.
function mark(name, elements) {
  for (const element of all(`.${name}`)) element.classList.remove(name);
  for (const element of elements) element.classList.add(name);
}

// Replaying from the first slide makes going back, and jumping, the same as going on.
function replay(past) {
  byId("changes").textContent = past.map((slide) => slide.style).join("");
  const written = Object.assign({}, ...past.map((slide) => slide.writes));
  for (const selector in written) {
    all(selector).forEach((text, i) => {
      const [words, width] = written[selector][i];
      text.textContent = words;
      text.setAttribute("textLength", width);
    });
  }
}

// Shrinks a crowded slide until it fits, and gives the picture the rest.
function arrange() {
  const { item, about } = slides[position];
  for (let percent = 100; percent >= 60; percent -= 10) {
    item.style.fontSize = `max(var(--small), ${percent}%)`;
    if (panel.scrollHeight <= panel.clientHeight && panel.scrollWidth <= panel.clientWidth) break;
  }
  panel.scrollTo(0, 0);
  byId("zoom").textContent = showAll ? "Close in" : "Show all";
  byId("zoom").ariaDisabled = aim(picture, all(about[0])[0], all(".lit"), showAll);
}

// Marks the cells that made one cell of a result, and writes out its arithmetic.
function choose(cell) {
  const item = cell.closest("li");
  mark("chosen", [cell]);
  mark("used", all(`:is(${cell.dataset.uses})`, item));
  item.querySelector(".cell span").textContent = cell.dataset.name;
  item.querySelector(".cell b").textContent = cell.dataset.arithmetic;
}

// Shows a slide, and if `playing`, goes on from it.
function go(wanted, playing) {
  show(wanted);
  clearTimeout(timer);
  timer = playing && position < last && setTimeout(go, 2500, position + 1, true);
  byId("play").textContent = timer ? "Pause" : "Play";
}

function goToAddress() {
  go((parseInt(location.hash.replace("#step-", "")) || 1) - 1);
}

const names = {}; // how many parts have each
mark("link", all(slides.flatMap((slide) => slide.about)));
for (const part of all(".link")) {
  const found = slides.flatMap((slide, i) => (part.matches(slide.about) ? [i] : []));
  part.onclick = () => go(found.find((i) => i > position) ?? found[0]);
  part.onkeyup = (event) => {
    // Left to itself, Firefox scrolls to the wrong place for a part of an SVG.
    if (event.key === "Tab") aim(picture, part, all(".lit"), showAll);
  };
  // What is written on a connection, under a neuron or beside an input needs no stop of its own.
  if (part.matches(".tag, [id^=under], [id^=input]")) continue;
  // The inputs share the first slide, so they go by what is written in and under them.
  const texts = all(`#${part.id} .name, #under${part.id.slice(1)} text`);
  const words = texts.map((text) => text.textContent).join(", ");
  const name = found[0] ? slides[found[0]].title : `Input ${words}`;
  const count = (names[name] = (names[name] ?? 0) + 1);
  const ariaLabel = count > 1 ? `${name} (${count})` : name;
  Object.assign(part, { tabIndex: 0, role: "button", ariaLabel });
}
// The slides write a connection's tooltip.
for (const edge of all(".network .edge.link")) edge.insertAdjacentHTML("afterbegin", "<title/>");
for (const path of all(".edge path")) path.after(path.cloneNode()); // a wide target, unseen
for (const cell of all("[data-uses]")) cell.onclick = cell.onfocus = () => choose(cell);
for (const button of all("#phases button")) {
  button.onclick = () => go(slides.findIndex((slide) => slide.phase === button.className));
}
slider.max = last;
slider.oninput = () => go(slider.valueAsNumber);
byId("back").onclick = () => go(position - 1);
byId("next").onclick = () => go(position + 1);
byId("play").onclick = () => go(position === last ? 0 : position, !timer);
byId("zoom").onclick = () => {
  showAll = !showAll && byId("zoom").ariaDisabled === "false";
  arrange();
};
// A button or a part that was clicked gives up the focus, or Space would press it again.
onclick = (event) => event.detail && event.target.closest("button, .link")?.blur();
leave.onblur = () => (leave.hidden = true);
onkeydown = (event) => {
  // A notebook cannot hear the keys that are pressed in its frame.
  if (window !== top && event.key === "Enter" && event.shiftKey) {
    leave.hidden = false;
    leave.focus(); // which brings it into view, one Tab from the way out
  }
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  if (event.key === " " && event.target.matches("button")) return;
  if (["Enter", " "].includes(event.key) && !event.shiftKey && event.target.matches(".link")) {
    event.preventDefault();
    return event.target.onclick();
  }
  const scrollsSlide = PAN[event.key]?.[1] && panel.scrollHeight > panel.clientHeight;
  if (event.key in PAN && (event.shiftKey || scrollsSlide)) {
    event.preventDefault();
    return (event.shiftKey ? picture : panel).scrollBy(...PAN[event.key]);
  }
  const [back, next] = [position - 1, position + 1];
  const keys = { ArrowLeft: back, PageUp: back, ArrowRight: next, PageDown: next };
  const wanted = { ...keys, " ": event.shiftKey ? back : next, Home: 0, End: last }[event.key];
  if (wanted === undefined) return;
  event.preventDefault();
  go(wanted);
};

function start() {
  // A notebook may load the page before it shows it, and until then nothing has a size.
  if (!picture.clientWidth) return requestAnimationFrame(start);
  onresize = arrange;
  onhashchange = goToAddress;
  goToAddress();
}
start();
