// Every frame is worded here. The page's script only replays the frames up to the one chosen.
#include <fmt/core.h>

#include <reel/apps/commands/explain/stepper.hpp>
#include <reel/engine/explain/tape_listing.hpp>

namespace reel::app {
namespace {

// Arrows from the inputs to every term of a long sum take Graphviz minutes to lay out.
constexpr std::size_t most_boxes = 120;

constexpr auto controls = R"(<style>
#stepper { display: flex; flex-wrap: wrap; gap: .4rem; align-items: center }
#stepper button { font: inherit; padding: .3rem .9rem; border: 1px solid #8c959f; border-radius: 6px;
                  background: #f6f8fa; color: inherit; cursor: pointer }
#stepper #step-next { background: #0072b2; border-color: #0072b2; color: white }
#stepper button:disabled { opacity: .4; cursor: default }
#stepper input { flex: 1; min-width: 8rem }
#step-caption { margin: .75rem 0 1rem; padding: .6rem .9rem; min-height: 5.2rem; background: #f6f8fa;
                border-left: 4px solid #0072b2 }
#step-caption.backward { border-color: #d55e00 }
#step-rule, #step-working { font-family: ui-monospace, monospace }
#step-rule { font-weight: 600 }
.node.waiting, .edge.waiting { opacity: .35 }
.node.waiting text:nth-of-type(2) { visibility: hidden }
.node.active path, .edge.active path, .edge.active polygon { stroke: var(--pass); stroke-width: 3 }
.node.receiver path { stroke: var(--pass); stroke-width: 2; stroke-dasharray: 5 3 }
.node text.gradient { fill: #b34700; font-weight: bold }
</style>
<div id=stepper>
<button id=step-first>Start</button><button id=step-back>&larr; Back</button>
<button id=step-next>Next &rarr;</button><button id=step-seed>Backward pass</button>
<button id=step-last>End</button><input id=step-slider type=range min=0 aria-label=Step>
</div>
<div id=step-caption aria-live=polite>
<div id=step-title></div><div id=step-rule></div><div id=step-working></div>
</div>)";

constexpr auto script = R"(
const byId = id => document.getElementById(id);
const last = data.title.length - 1;
const slider = byId('step-slider');
const boxes = Array.from({length: data.nodes}, (_, i) => byId('tape-node-' + i)).filter(Boolean);
const svg = boxes[0]?.ownerSVGElement;  // without a drawing, the captions still step
if (svg) svg.style.cssText = `max-width: max(100%, ${0.7 * svg.clientWidth}px); height: auto`;
let frame = 0;

function draw(backward) {
  const gradients = new Map();
  for (let i = 0; i <= frame; ++i) gradients.set(data.receiver[i], data.gradient[i]);
  const active = data.node[frame], receiver = data.receiver[frame];
  svg.style.setProperty('--pass', backward ? '#d55e00' : '#0072b2');
  boxes.forEach((box, i) => {
    box.classList.toggle('waiting', i >= frame);
    box.classList.toggle('active', i === active);
    box.classList.toggle('receiver', i === receiver && i !== active);
    const line = box.querySelector('text:last-of-type');
    line.classList.add('gradient');
    line.textContent = gradients.get(i) ?? '';
  });
  data.to.forEach((to, i) => {
    const marks = byId('tape-edge-' + i).classList;
    marks.toggle('waiting', to >= frame);
    marks.toggle('active', to === active && (!backward || data.from[i] === receiver));
  });
  const box = boxes[active]?.getBoundingClientRect(), view = svg.parentElement;
  if (box) view.scrollLeft += box.x + box.width / 2 - view.getBoundingClientRect().x - view.clientWidth / 2;
}

function show(wanted) {
  frame = slider.value = Math.max(0, Math.min(last, wanted));
  const backward = frame > data.nodes;
  for (const part of ['title', 'rule', 'working']) byId('step-' + part).textContent = data[part][frame];
  byId('step-caption').classList.toggle('backward', backward);
  byId('step-first').disabled = byId('step-back').disabled = frame === 0;
  byId('step-next').disabled = byId('step-last').disabled = frame === last;
  if (svg) draw(backward);
}

slider.max = last;
slider.oninput = () => show(slider.valueAsNumber);
byId('step-first').onclick = () => show(0);
byId('step-back').onclick = () => show(frame - 1);
byId('step-next').onclick = () => show(frame + 1);
byId('step-seed').onclick = () => show(data.nodes + 1);
byId('step-last').onclick = () => show(last);
addEventListener('keydown', event => {
  const move = {ArrowLeft: -1, ArrowRight: 1}[event.key];
  if (!move || event.altKey || event.metaKey || event.target === slider) return;
  event.preventDefault();
  show(frame + move);
});
show(0);)";

struct Frame {
  std::string title, rule, working;
  Index node = -1;       // the one at work
  Index receiver = -1;   // the one whose gradient changes
  std::string gradient;  // to this
};

std::vector<Frame> frames_of(const Problem& problem, const WorkedExample& example) {
  std::vector<Frame> frames{{"Press Next, or use the arrow keys.", problem.formula.span.text(),
                             "%3 is a value on the tape, and g3 is its gradient."}};
  for (Index n = 0; n < std::ssize(example.tape); ++n) {
    const auto& [label, operation, meaning, value] = example.tape[n];
    frames.push_back({fmt::format("Forward, {} of {}: compute a value and record how.", n + 1,
                                  example.tape.size()),
                      operation,
                      fmt::format("{} = {}", meaning.empty() ? label : meaning, brief(value)), n});
  }
  const SweepTrace& sweep = example.sweep;
  if (!sweep.seed.empty()) {
    frames.push_back({"Backward: the result changes one for one with itself.", sweep.seed, "",
                      example.result, example.result, sweep.seed});
  }
  for (std::size_t i = 0; i < sweep.steps.size(); ++i) {
    const SweepStep& step = sweep.steps[i];
    frames.push_back(
        {fmt::format("Backward, {} of {}: the rule of {}.{}", i + 1, sweep.steps.size(),
                     step.operation, step.adds ? " A value used again adds up its gradients." : ""),
         rule_of(step), working_of(step), step.node, step.receiver,
         step.gradient + " = " + brief(step.total)});
  }
  std::string slopes;
  for (std::size_t i = 0; i < problem.names.size(); ++i) {
    slopes +=
        fmt::format("{}∂/∂{} = {}", i > 0 ? ", " : "", problem.names[i], brief(sweep.gradients[i]));
  }
  frames.push_back({sweep.seed.empty() ? "Done: no gradient flows from the result to the inputs."
                                       : "Done: one sweep has given every partial derivative.",
                    slopes});
  return frames;
}

template <class Element, class Items, class Member>
std::vector<Element> column_of(const Items& items, Member member) {
  std::vector<Element> column;
  for (const auto& item : items) column.push_back(static_cast<Element>(item.*member));
  return column;
}

}  // namespace

void add_stepper(Report& report, const Problem& problem, const WorkedExample& example) {
  const std::vector<Frame> frames = frames_of(problem, example);
  Diagram diagram = example.diagram;
  Strings gradients(diagram.nodes.size(), "no gradient");  // the last line of each box
  for (const Frame& frame : frames) {
    if (frame.receiver >= 0) gradients[frame.receiver] = frame.gradient;
  }
  for (std::size_t i = 0; i < gradients.size(); ++i) {
    diagram.nodes[i].label += "\n  " + gradients[i] + "  ";
    if (i < problem.names.size()) diagram.nodes[i].label.insert(0, problem.names[i] + ":  ");
  }
  if (example.result >= 0) diagram.nodes[example.result].style = Diagram::Style::output;

  Json data;
  data.set("nodes", diagram.nodes.size());
  data.set("title", column_of<std::string>(frames, &Frame::title));
  data.set("rule", column_of<std::string>(frames, &Frame::rule));
  data.set("working", column_of<std::string>(frames, &Frame::working));
  data.set("gradient", column_of<std::string>(frames, &Frame::gradient));
  data.set("node", column_of<double>(frames, &Frame::node));
  data.set("receiver", column_of<double>(frames, &Frame::receiver));
  data.set("from", column_of<double>(diagram.edges, &Diagram::Edge::from));
  data.set("to", column_of<double>(diagram.edges, &Diagram::Edge::to));
  report.widget(controls, script, data);
  if (diagram.nodes.size() <= most_boxes) return report.diagram("The graph", std::move(diagram));
  report.text(fmt::format("The graph is not drawn, because the tape has more than {} operations.",
                          most_boxes));
}

}  // namespace reel::app
