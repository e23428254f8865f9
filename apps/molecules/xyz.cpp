#include <algorithm>
#include <array>
#include <cmath>
#include <reel/apps/molecules/xyz.hpp>
#include <reel/apps/table/cell.hpp>
#include <reel/apps/table/contents.hpp>
#include <reel/engine/ops/creation.hpp>
#include <reel/nn/train/data.hpp>
#include <set>

namespace reel::app {
namespace {

using Text = std::string_view;
using Words = std::vector<Text>;

constexpr std::size_t longest_line = std::size_t{256} << 10;

constexpr std::array<Text, 54> symbols = {
    "h",  "he", "li", "be", "b",  "c",  "n",  "o",  "f",  "ne", "na", "mg", "al", "si",
    "p",  "s",  "cl", "ar", "k",  "ca", "sc", "ti", "v",  "cr", "mn", "fe", "co", "ni",
    "cu", "zn", "ga", "ge", "as", "se", "br", "kr", "rb", "sr", "y",  "zr", "nb", "mo",
    "tc", "ru", "rh", "pd", "ag", "cd", "in", "sn", "sb", "te", "i",  "xe"};

std::string lower_case(Text text) {
  std::string lower(text);
  for (char& letter : lower) letter = static_cast<char>(std::tolower(letter & 0xff));
  return lower;
}

// The runs of text between separators. Quotes and brackets hold a run together.
Words split_words(Text text, Text separators) {
  constexpr Text openers = "\"'[{";
  constexpr Text closers = "\"']}";
  std::array<bool, 4> never_closes{};  // searching again for each would take quadratic time
  Words words;
  for (std::size_t start = 0, end = 0; start < text.size(); start = ++end) {
    for (; end < text.size() && separators.find(text[end]) == Text::npos; ++end) {
      const std::size_t kind = openers.find(text[end]);
      if (kind == Text::npos || never_closes[kind] || (text[end] == '\'' && end > start)) continue;
      const std::size_t close = text.find(closers[kind], end + 1);
      never_closes[kind] = close == Text::npos;
      if (close != Text::npos) end = close;
    }
    const Text word = trimmed(text.substr(start, end - start));
    if (!word.empty()) words.push_back(word);
  }
  return words;
}

// The key=value pairs of a frame's second line, with the keys in lower case.
std::map<std::string, Text> read_settings(Text line) {
  std::map<std::string, Text> settings;
  const Words words = split_words(line, " \t=");
  for (std::size_t i = 1; i < words.size(); ++i) {
    if (Text(words[i - 1].end(), words[i].begin()).find('=') == Text::npos) continue;
    Text value = words[i];
    if (value.size() >= 2 && (value[0] == '"' || value[0] == '\''))
      value = value.substr(1, value.size() - 2);
    settings[lower_case(words[i - 1])] = value;
  }
  return settings;
}

struct Columns {
  Index element = -1, position = -1, force = -1, count = 0;
};

class Reader {
 public:
  Reader(std::string name, Text text) : name_(std::move(name)), rest_(text) {}

  MoleculeFrames read() {
    while (!rest_.empty()) {
      const Text line = next_line();
      if (!line.empty() && !line.starts_with('#')) read_frame(line);
    }
    if (energies_.empty()) fail(name_, "has no frames.");
    const Shape shape{std::ssize(energies_), std::ssize(elements_), 3};
    return {tensor(elements_),
            {tensor(positions_, shape), tensor(energies_), tensor(forces_, shape)}};
  }

 private:
  [[noreturn]] void refuse(const std::string& cause) const {
    fail(fmt::format("{}, line {}", name_, line_), "{}", cause);
  }

  Text next_line() {
    if (rest_.empty()) refuse("the file ends within a frame. Was it cut short?");
    const Text line = rest_.substr(0, rest_.substr(0, longest_line + 1).find_first_of("\r\n"));
    rest_.remove_prefix(line.size());
    if (rest_.starts_with('\r')) rest_.remove_prefix(1);
    if (rest_.starts_with('\n')) rest_.remove_prefix(1);
    ++line_;
    if (line.size() > longest_line)
      refuse(fmt::format("is longer than the limit of {} KiB.", longest_line >> 10));
    return trimmed(line);
  }

  double number(Text word) const {
    const Cell cell = read_cell(word);
    if (!cell.is_number() || word.find(',') != Text::npos || cell.form == Form::grouped_comma)
      refuse(excerpt(word) + " is not a finite number with a decimal point.");
    return cell.value;
  }

  Index element(Text word) const {
    const std::string symbol = lower_case(word);
    for (std::size_t i = 0; i < symbols.size(); ++i) {
      if (symbol == symbols[i] || symbol == std::to_string(i + 1)) return static_cast<Index>(i + 1);
    }
    refuse(excerpt(word) + " is not an element from H to Xe.");
  }

  // `properties` is name:type:columns, again and again.
  Columns find_columns(Text properties) const {
    Columns columns;
    const Words words = split_words(properties, ":");
    if (words.size() % 3 != 0) refuse("Properties needs a name, a type and a count for each part.");
    for (std::size_t i = 0; i < words.size(); i += 3) {
      const std::string name = lower_case(words[i]);
      const double count = number(words[i + 2]);
      if (count < 1 || count > most_columns || count != std::floor(count))
        refuse(excerpt(words[i + 2]) + " is not a count of columns.");
      if ((name == "species" || name == "z") && count == 1) columns.element = columns.count;
      if ((name == "pos" || name == "positions") && count == 3) columns.position = columns.count;
      if ((name == "forces" || name == "force") && count == 3) columns.force = columns.count;
      columns.count += static_cast<Index>(count);
    }
    if (std::min({columns.element, columns.position, columns.force}) < 0)
      refuse("needs Properties with species:S:1, pos:R:3 and forces:R:3.");
    return columns;
  }

  Columns read_header() {
    auto settings = read_settings(next_line());
    if (!settings.contains("energy")) refuse("needs energy=NUMBER, as extended XYZ has.");
    energies_.push_back(number(settings["energy"]));
    // A lattice is periodic unless pbc says otherwise.
    if (settings.contains("pbc") ? settings["pbc"].find_first_of("Tt1") != Text::npos
                                 : settings.contains("lattice")) {
      refuse("has a periodic cell, but only molecules are read. For one, write pbc=\"F F F\".");
    }
    return find_columns(settings["properties"]);
  }

  void read_frame(Text first_line) {
    const Cell count = read_cell(first_line);
    if (!count.is_number() || count.value < 1 || count.value != std::floor(count.value))
      refuse("needs the number of atoms in a frame, got " + excerpt(first_line) + ".");
    if (count.value > most_xyz_atoms)
      refuse(fmt::format("has {} atoms, and the limit is {}.", count.value, most_xyz_atoms));
    const auto atoms = static_cast<Index>(count.value);
    const bool is_first = energies_.empty();
    const char* const rule = "Every frame needs the first one's atoms, in the same order.";
    if (!is_first && atoms != std::ssize(elements_))
      refuse(fmt::format("has {} atoms, not {}. {}", atoms, elements_.size(), rule));

    const Columns columns = read_header();
    for (Index atom = 0; atom < atoms; ++atom) {
      const Words words = split_words(next_line(), " \t");
      if (std::ssize(words) != columns.count) {
        refuse(fmt::format("has {}, but Properties gives each atom {}.",
                           counted(std::ssize(words), "column"), columns.count));
      }
      const Index found = element(words[columns.element]);
      if (is_first) elements_.push_back(found);
      if (found != elements_[atom])
        refuse(fmt::format("has {} here. {}", excerpt(words[columns.element]), rule));
      for (Index axis = 0; axis < 3; ++axis) {
        positions_.push_back(number(words[columns.position + axis]));
        forces_.push_back(number(words[columns.force + axis]));
      }
      const auto own = positions_.end() - 3;
      for (Index back = 1; back <= atom; ++back) {
        if (std::equal(own, own + 3, own - 3 * back)) refuse("has two atoms in the same place.");
      }
    }
  }

  std::string name_;
  Text rest_;
  Index line_ = 0;
  std::vector<Index> elements_;
  std::vector<double> positions_, energies_, forces_;
};

}  // namespace

MoleculeFrames read_xyz(const std::string& path) {
  const InputFile file(path);
  if (file.size() > most_xyz_bytes)
    fail(file.name(), "is larger than the limit of {} MiB.", most_xyz_bytes >> 20);
  const std::string bytes = file.read(0, file.size());
  Text text = bytes;
  if (text.find('\0') != Text::npos) fail(file.name(), "is not UTF-8 text. Save it as UTF-8.");
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  return Reader(file.name(), text).read();
}

nn::Frames without_repeats(const nn::Frames& frames) {
  const std::vector<double> numbers = frames.positions.to_vector();
  const Index each = frames.positions.shape().without(0).elements();
  std::set<std::vector<double>> seen;
  std::vector<Index> kept;
  for (Index frame = 0; frame < frames.positions.shape(0); ++frame) {
    const auto start = numbers.begin() + frame * each;
    if (seen.emplace(start, start + each).second) kept.push_back(frame);
  }
  return nn::take_rows(frames, tensor(kept));
}

Tensor atomic_masses(const Tensor& elements) {
  return gather(
      tensor({NAN,    1.008,  4.0026, 6.94,   9.0122, 10.81,  12.011, 14.007, 15.999, 18.998,
              20.180, 22.990, 24.305, 26.982, 28.085, 30.974, 32.06,  35.45,  39.95,  39.098,
              40.078, 44.956, 47.867, 50.942, 51.996, 54.938, 55.845, 58.933, 58.693, 63.546,
              65.38,  69.723, 72.630, 74.922, 78.971, 79.904, 83.798, 85.468, 87.62,  88.906,
              91.224, 92.906, 95.95,  98,     101.07, 102.91, 106.42, 107.87, 112.41, 114.82,
              118.71, 121.76, 127.60, 126.90, 131.29}),
      elements);
}

}  // namespace reel::app
