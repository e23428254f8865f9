#include <algorithm>
#include <filesystem>
#include <reel/apps/demos/graph_data.hpp>
#include <reel/apps/table/whole_numbers.hpp>
#include <reel/engine/ops.hpp>

namespace reel::app {
namespace {

constexpr Index most_words = 1000000;
constexpr std::array<Index, 3> valence{1, 4, 2};

linalg::SparseMatrix word_shares(const Tensor& papers, const Tensor& words, const Shape& shape) {
  const Tensor counts = ones(papers.shape(), DType::float32);
  return {papers, words, counts / gather(scatter_add(counts, papers, shape[0]), papers), shape};
}

}  // namespace

Citations generate_citations(Index papers, Rng& rng) {
  constexpr Index topics = 7;
  constexpr Index vocabulary = 700;
  const Tensor paper = arange(papers);
  const Tensor topic = paper - topics * cast(paper / topics, DType::int64);
  // For each paper, `count` numbers below `bound`, which with some `loyalty` are of its own topic.
  const auto choose = [&](Index count, Index bound, double loyalty) {
    const Shape shape{count, papers};
    const Tensor any = rng.integers(shape, bound);
    const Tensor own = topic + topics * rng.integers(shape, bound / topics);
    return std::pair(flatten(broadcast_to(paper, shape)),
                     flatten(where(rng.bernoulli(shape, loyalty), own, any)));
  };
  const auto [citing, cited] = choose(2, papers, 0.8);
  const auto [using_word, word] = choose(18, vocabulary, 0.3);
  const auto part = [&](Index start, Index stop) {
    return nn::Examples{slice(paper, 0, start, stop), slice(topic, 0, start, stop)};
  };
  return {nn::undirected_graph(papers, citing, cited),
          word_shares(using_word, word, {papers, vocabulary}),
          topics,
          part(0, 20 * topics),
          part(20 * topics, papers / 2),
          part(papers / 2, papers)};
}

Citations read_citations(Demo& demo, const std::string& folder) {
  if (!std::filesystem::is_directory(folder)) {
    fail("--data", "needs {}, got '{}'.", citations_help, folder);
  }
  const Table labels = demo.read_table(folder + "/labels.csv");
  const Table edges = demo.read_table(folder + "/edges.csv");
  const Table features = demo.read_table(folder + "/features.csv");
  const Index papers = labels.rows();
  const Tensor paper = whole_numbers(labels, "node", papers);
  const Tensor repeats = gather(scatter_add(ones({papers}), paper, papers), paper);
  if (max(repeats).item() > 1) {
    fail(labels.where(static_cast<Index>(argmax(repeats).item()), "node"),
         "this node has more than one row.");
  }
  const Categories topics = labels.categories("label");
  const Strings splits{"train", "val", "test", "none"};
  const auto split = labels.categories("split", splits).codes.to_vector<Index>();
  const auto part = [&](Index wanted) {
    std::vector<Index> rows;
    for (Index row = 0; row < papers; ++row) {
      if (split[row] == wanted) rows.push_back(row);
    }
    if (rows.empty()) fail(labels.source(), "has no node whose split is '{}'.", splits[wanted]);
    return nn::take_rows(nn::Examples{paper, topics.codes}, tensor(rows));
  };
  const Tensor word = whole_numbers(features, "feature", most_words);
  const Index vocabulary = static_cast<Index>(max(word).item()) + 1;
  return {nn::undirected_graph(papers, whole_numbers(edges, "source", papers),
                               whole_numbers(edges, "target", papers)),
          word_shares(whole_numbers(features, "node", papers), word, {papers, vocabulary}),
          std::ssize(topics.labels),
          part(0),
          part(1),
          part(2)};
}

Molecule saturated(const std::vector<Index>& heavy_atoms, const std::vector<Index>& parents) {
  std::vector<Index> elements = heavy_atoms;
  std::vector<Index> bonded_to = parents;
  for (Index atom = 0; atom < std::ssize(heavy_atoms); ++atom) {
    const Index free = valence[elements[atom]] - std::ranges::count(parents, atom) - (atom > 0);
    elements.insert(elements.end(), free, hydrogen);
    bonded_to.insert(bonded_to.end(), free, atom);
  }
  const Index atoms = std::ssize(elements);
  const nn::Graph bonds = nn::undirected_graph(atoms, arange(atoms - 1) + 1, tensor(bonded_to));
  // Textbook values, in kJ/mol, between hydrogen, carbon and oxygen. Each bond is two edges.
  const Tensor enthalpies = tensor({436, 413, 463, 413, 348, 358, 463, 358, 146}) / 96.485;
  const Tensor element = tensor(elements);
  const Tensor pairs = 3 * gather(element, bonds.senders) + gather(element, bonds.receivers);
  return {bonds, element, sum(gather(enthalpies, pairs), 0, Keep::axes) / (2 * atoms)};
}

Molecule random_molecules(Index count, Rng& rng) {
  const auto below = [&](Index bound) {
    return static_cast<Index>(rng.integers({}, bound).item());
  };
  std::vector<nn::Graph> graphs;
  Tensors elements, energies;
  while (std::ssize(graphs) < count) {
    std::vector<Index> atoms{carbon};
    std::vector<Index> parents;
    for (Index tries = below(7); tries > 0; --tries) {
      const Index parent = below(std::ssize(atoms));
      if (std::ranges::count(parents, parent) + (parent > 0) == valence[atoms[parent]]) continue;
      atoms.push_back(below(3) == 0 ? oxygen : carbon);
      parents.push_back(parent);
    }
    if (std::ranges::count(atoms, oxygen) == 1 && (atoms.size() == 3 || atoms.size() == 4))
      continue;
    const Molecule molecule = saturated(atoms, parents);
    graphs.push_back(molecule.bonds);
    elements.push_back(molecule.elements);
    energies.push_back(molecule.energy);
  }
  return {nn::batch_graphs(graphs), concat(elements), concat(energies)};
}

}  // namespace reel::app
