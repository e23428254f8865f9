#include <reel/apps/model_file/data.hpp>
#include <reel/apps/table/contents.hpp>

namespace reel::app {
namespace {

class TableData final : public ModelData {
 public:
  explicit TableData(Table table) : table_(std::move(table)) {}

  Strings names() const override { return table_.names(); }
  std::optional<std::string> find(const std::string& name) const override {
    return table_.has(name) ? std::optional(table_.exact_name(name)) : std::nullopt;
  }
  Tensor numbers(const std::string& name) const override { return table_.numbers(name); }
  bool is_list(const std::string& /*name*/) const override { return true; }
  bool is_text(const std::string& name) const override { return table_.is_text(name); }
  std::string where(const std::string& name, Index element) const override {
    return table_.where(element, name);
  }
  Categories categories(const std::string& name, const Strings& labels) const override {
    if (!is_text(name)) table_.numbers(name);  // a typo among numbers is not a new group
    return labels.empty() ? table_.categories(name) : table_.categories(name, labels);
  }

 private:
  Table table_;
};

}  // namespace

std::unique_ptr<ModelData> no_data() { return table_data(Table(Table::Contents{})); }

std::unique_ptr<ModelData> table_data(Table table) {
  return std::make_unique<TableData>(std::move(table));
}

}  // namespace reel::app
