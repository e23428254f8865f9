// What a model may observe: the columns of a table, or the fields of a JSON object as Stan takes
// it. A bad value is an error only when its name is asked for.
#pragma once

#include <optional>
#include <reel/apps/table/table.hpp>

namespace reel {
class InputFile;
}

namespace reel::app {

class ModelData {
 public:
  virtual ~ModelData() = default;

  virtual Strings names() const = 0;
  virtual std::optional<std::string> find(const std::string& name) const = 0;  // as it is spelt

  // These take a name that `find` gave.
  virtual Tensor numbers(const std::string& name) const = 0;  // float64, all finite
  virtual bool is_list(const std::string& name) const = 0;    // so it can label groups
  virtual bool is_text(const std::string& name) const = 0;
  virtual std::string where(const std::string& name, Index element) const = 0;

  // As Table::categories. With no `labels`, they are the distinct values, sorted.
  virtual Categories categories(const std::string& name, const Strings& labels) const = 0;
};

std::unique_ptr<ModelData> no_data();
std::unique_ptr<ModelData> table_data(Table table);

bool is_json(const InputFile& file);
std::unique_ptr<ModelData> json_data(const InputFile& file);

}  // namespace reel::app
