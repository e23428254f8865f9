// Graphs for the gcn demo: papers that cite each other, and small molecules.
#pragma once

#include <reel/apps/frame/demo.hpp>
#include <reel/linalg/sparse.hpp>
#include <reel/nn/graph/graph.hpp>
#include <reel/nn/train/data.hpp>

namespace reel::app {

struct Citations {
  nn::Graph graph;
  linalg::SparseMatrix words;  // float32 [papers, vocabulary]; each row sums to 1
  Index topics = 0;
  nn::Examples train, validation, test;  // x is a paper's number and y its topic
};

// Papers mostly cite their own topic, and now and then use its words.
Citations generate_citations(Index papers, Rng& rng);
Citations read_citations(Demo& demo, const std::string& folder);

constexpr const char* citations_help =
    "a folder like Cora's, with edges.csv (source, target), features.csv (node, feature) and "
    "labels.csv (node, label, and split: train, val, test or none)";

enum Element : std::uint8_t { hydrogen, carbon, oxygen };

struct Molecule {
  nn::Graph bonds;
  Tensor elements;  // int64 [atoms]
  Tensor energy;    // [graphs]: the sum of mean bond enthalpies, in eV per atom
};

// Atom i + 1 is bonded to the earlier atom parents[i], and hydrogens fill the free valences.
Molecule saturated(const std::vector<Index>& heavy_atoms, const std::vector<Index>& parents);

// A batch of open chains and branches, of 1 to 7 carbons and oxygens. None has the formula of
// ethanol or of propanol.
Molecule random_molecules(Index count, Rng& rng);

}  // namespace reel::app
