// Graph convolution for two tasks: the topic of each paper in a citation graph, from a few labelled
// ones (Kipf and Welling, 2017), and the energy of a whole molecule.
#include <reel/apps/demos/graph_data.hpp>
#include <reel/apps/demos/monitor.hpp>
#include <reel/engine/ops.hpp>
#include <reel/nn/graph/aggregate.hpp>
#include <reel/nn/graph/convolution.hpp>
#include <reel/nn/layers/dropout.hpp>
#include <reel/nn/train/losses.hpp>
#include <reel/nn/train/metrics.hpp>
#include <reel/nn/train/train.hpp>

namespace reel::app {
namespace {

using linalg::SparseMatrix;

struct NodeClassifier {
  Tensor operator()(const SparseMatrix& propagation, const SparseMatrix& words,
                    nn::Context& context) const {
    const SparseMatrix kept = words.with_values(dropout(words.values(), context));
    return output(propagation, dropout(relu(hidden(propagation, kept)), context));
  }
  nn::GraphConvolution hidden, output;
  nn::Dropout dropout{0.5};
};

// Every node passes messages, but only the training nodes' labels are in the loss. Returns the
// logits of the test nodes.
Tensor classify(Demo& demo, const Citations& data, const nn::Graph& graph, Plot& losses,
                const std::string& name) {
  constexpr DType single = DType::float32;
  const SparseMatrix propagation = nn::propagation_matrix(graph, nn::Propagation::kipf, single);
  Rng rng(demo.seed);
  NodeClassifier model{{data.words.shape()[1], 64, rng, {.dtype = single}},
                       {64, data.topics, rng, {.dtype = single}}};
  const auto loss = [&](const NodeClassifier& net, const nn::Examples& nodes,
                        nn::Context& context) {
    return nn::cross_entropy(gather(net(propagation, data.words, context), nodes.x), nodes.y);
  };
  const nn::History history = nn::train(model, loss, data.train, data.validation,
                                        {.epochs = demo.choose(40, 400, 2000),
                                         .batch_size = 0,
                                         .learning_rate = 0.01,
                                         .l2 = 5e-4,
                                         .seed = demo.seed,
                                         .monitor = monitor(name)});
  losses.history(history.validation_loss, name);
  nn::Context evaluation;
  return gather(model(propagation, data.words, evaluation), data.test.x);
}

void node_classes(Demo& demo, Rng& rng) {
  const Citations data = demo.data.empty() ? generate_citations(demo.choose(700, 2800, 28000), rng)
                                           : read_citations(demo, demo.data);
  demo.report.section("Classifying nodes");
  demo.report.text(fmt::format(
      "Of {} papers joined by {} citations, {} have a label to train on. The weights of the epoch "
      "with the lowest loss on {} validation papers are scored on {} others.",
      data.graph.nodes, data.graph.edges() / 2, data.train.x.size(), data.validation.x.size(),
      data.test.x.size()));
  Plot& losses = demo.report.plot("Validation loss", "epoch", "cross-entropy");
  const nn::Graph no_edges = nn::directed_graph(data.graph.nodes, indices({}), indices({}));
  const Tensor logits = classify(demo, data, data.graph, losses, "with citations");
  const Tensor from_words = classify(demo, data, no_edges, losses, "words alone");
  demo.metric("accuracy", nn::accuracy(logits, data.test.y),
              demo.data.empty() ? "" : published(0.815, "on Cora; Kipf and Welling, 2017"));
  demo.metric("accuracy_without_edges", nn::accuracy(from_words, data.test.y), "the same network");
  demo.report.plot("Test papers", "predicted topic", "true topic")
      .heat_map(nn::confusion_matrix(logits, data.test.y), "papers");
}

// A molecule has no first atom, and any number of them. Sums over neighbours and a mean over atoms
// do not care about either.
struct EnergyModel {
  Tensor operator()(const Molecule& molecule, const SparseMatrix& propagation) const {
    const Tensor atoms = one_hot(molecule.elements, 3);
    const Tensor hidden = tanh(second(propagation, tanh(first(propagation, atoms))));
    return flatten(output(nn::read_out(molecule.bonds, hidden, nn::Aggregation::mean)));
  }
  nn::GraphConvolution first, second;
  nn::Linear output;
};

SparseMatrix bonds_and_self(const Molecule& molecule) {
  return nn::propagation_matrix(molecule.bonds, nn::Propagation::self_loops);
}

// Atom i becomes atom new_number[i].
Molecule relabelled(const Molecule& molecule, const Tensor& new_number) {
  const nn::Graph& bonds = molecule.bonds;
  return {nn::undirected_graph(bonds.nodes, gather(new_number, bonds.senders),
                               gather(new_number, bonds.receivers)),
          gather(molecule.elements, argsort(new_number)), molecule.energy};
}

void molecule_energies(Demo& demo, Rng& rng) {
  const Molecule known = random_molecules(demo.choose(30, 100, 500), rng);
  const SparseMatrix propagation = bonds_and_self(known);
  EnergyModel model{{3, 16, rng}, {16, 16, rng}, {16, 1, rng}};
  model.output.bias = mean(known.energy, 0, Keep::axes);
  const auto loss = [&](const EnergyModel& net, const Tensor& energies) {
    return nn::mse(net(known, propagation), energies);
  };
  nn::train(model, loss, known.energy,
            {.epochs = demo.choose(200, 3000, 20000),
             .batch_size = 0,
             .learning_rate = 0.01,
             .schedule = nn::cosine_decay(),
             .monitor = monitor("molecules")});

  const auto energy = [&](const Molecule& it) { return model(it, bonds_and_self(it)); };
  const Molecule ethanol = saturated({carbon, carbon, oxygen}, {0, 1});
  const Molecule propanol = saturated({carbon, carbon, carbon, oxygen}, {0, 1, 2});
  Tensors changes;
  for (int i = 0; i < 20; ++i) {
    changes.push_back(energy(relabelled(ethanol, rng.permutation(9))) - energy(ethanol));
  }
  demo.metric("permutation_error", max(abs(concat(changes))), "over 20 numberings of ethanol");
  demo.metric("ethanol_energy", energy(ethanol), exact(ethanol.energy.item()));
  demo.metric("propanol_energy", energy(propanol), exact(propanol.energy.item()));

  demo.report.section("The energy of a molecule");
  demo.report.text(
      "Two layers with the plain A + I rule and a mean over atoms learn a toy energy, the sum of "
      "bond enthalpies per atom. Training has no molecule with ethanol's or propanol's formula.");
  demo.report.plot("Energy per atom", "from the bonds (eV)", "network (eV)")
      .points(known.energy, energy(known), "training")
      .points(ethanol.energy, energy(ethanol), "ethanol")
      .points(propanol.energy, energy(propanol), "propanol");
  demo.report.plot("A + I for ethanol", "atom", "atom")
      .heat_map(bonds_and_self(ethanol).to_dense())
      .caption("The two carbons and the oxygen come first.");
}

void run(Demo& demo) {
  Rng rng = Rng(demo.seed + 1).split();
  node_classes(demo, rng);
  molecule_energies(demo, rng);
}

const bool registered = add_demo({
    .name = "gcn",
    .topic = Topic::networks,
    .question = "Graph networks: the classes of nodes, and the energy of a molecule",
    .data = citations_help,
    .run = run,
});

}  // namespace
}  // namespace reel::app
