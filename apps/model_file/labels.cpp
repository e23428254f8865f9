#include <algorithm>
#include <reel/apps/model_file/labels.hpp>
#include <reel/apps/table/contents.hpp>
#include <reel/apps/table/nearest_name.hpp>

namespace reel::app {
namespace {

constexpr std::size_t most_compared = 300;  // labels, as each is compared with each

std::string digits_of(std::string label) {
  std::erase_if(label, [](char c) { return c < '0' || c > '9'; });
  return label;
}

// Short codes and numbered names are close to one another by design.
bool is_slip_for(const std::string& label, const std::string& other) {
  return label.size() >= 4 && digits_of(label) == digits_of(other) && nearest_name(label, {other});
}

}  // namespace

std::optional<std::string> doubt_about_labels(const ModelData& data, const std::string& column,
                                              const Categories& groups) {
  const Strings& labels = groups.labels;
  if (labels.size() == 1) {
    return fmt::format(
        "'{}' is {} in every row, so it makes one group. For a length, write the number itself.",
        column, excerpt(labels[0]));
  }
  if (labels.size() > most_compared || !data.is_text(column)) return {};
  const std::vector<Index> codes = groups.codes.to_vector<Index>();
  std::vector<Index> rows(labels.size());
  for (const Index code : codes) ++rows[code];
  for (Index rare = 0; rare < std::ssize(labels); ++rare) {
    for (Index usual = 0; usual < std::ssize(labels); ++usual) {
      if (usual == rare || rows[usual] < rows[rare]) continue;
      if (equal_ignoring_case(labels[rare], labels[usual]) ||
          (rows[rare] == 1 && rows[usual] > 1 && is_slip_for(labels[rare], labels[usual]))) {
        return fmt::format("{}: {} is a group apart from {}. If they are one, spell them alike.",
                           data.where(column, std::ranges::find(codes, rare) - codes.begin()),
                           excerpt(labels[rare]), excerpt(labels[usual]));
      }
    }
  }
  return {};
}

}  // namespace reel::app
