// Stan's data format: one object, whose fields are numbers or rectangular arrays of them. Lists of
// words are taken too, as the labels of groups.
#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <reel/apps/model_file/data.hpp>
#include <reel/apps/report/text.hpp>
#include <reel/apps/table/contents.hpp>
#include <reel/apps/table/whole_file.hpp>
#include <reel/engine/ops/creation.hpp>
#include <sstream>

namespace reel::app {
namespace {

using nlohmann::json;

constexpr Index most_mib = 64;  // parsed, it may take 30 times as much
constexpr std::size_t most_fields = 10'000;
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

[[noreturn]] void refuse_form(const std::string& source) {
  fail(source + ", line 1, column 1",
       "JSON data must be one object in UTF-8, such as {{\"N\": 2, \"y\": [1.5, 2]}}.");
}

class JsonData final : public ModelData {
 public:
  explicit JsonData(const InputFile& file);

  Strings names() const override { return names_; }
  std::optional<std::string> find(const std::string& name) const override {
    return object_.contains(name) ? std::optional(name) : std::nullopt;
  }
  Tensor numbers(const std::string& name) const override;
  bool is_list(const std::string& name) const override {  // R writes one number as [8]
    const json& field = object_.at(name);
    return field.is_array() && field.size() > 1 && field[0].is_primitive();
  }
  bool is_text(const std::string& name) const override {
    const auto is_string = [](const json& value) { return value.is_string(); };
    return is_list(name) && std::ranges::all_of(object_.at(name), is_string);
  }
  std::string where(const std::string& name, Index element) const override;
  Categories categories(const std::string& name, const Strings& labels) const override;

 private:
  std::string place(std::size_t offset) const;
  void collect(const std::string& name, const json& value, const Shape& shape, int axis,
               std::vector<double>& values) const;

  std::string source_, text_;
  json object_;
  Strings names_;
  std::map<std::string, std::vector<std::size_t>> ends_;  // in the text: a key's, then its values'
};

JsonData::JsonData(const InputFile& file)
    : source_(file.name()), text_(whole_file(file, "JSON data", most_mib)) {
  if (text_.starts_with(byte_order_mark)) text_.erase(0, byte_order_mark.size());
  std::istringstream stream(text_);
  const auto offset = [&]() -> std::size_t {
    return stream.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in);
  };
  std::vector<std::size_t>* ends = nullptr;
  const auto note = [&](int depth, json::parse_event_t event, const json& value) {
    if (depth > Shape::max_rank)
      fail(place(offset() - 1), "lists nest to at most {} levels.", Shape::max_rank - 1);
    if (event == json::parse_event_t::object_start && depth > 1)
      fail(place(offset() - 1), "an object cannot stand here. Give each name a list of its own.");
    if (event == json::parse_event_t::key && depth == 1) {
      if (names_.size() == most_fields)
        fail(place(offset() - 1), "the limit is {} names.", most_fields);
      ends = &ends_[names_.emplace_back(value.get<std::string>())];
      if (!ends->empty()) fail(place(offset() - 1), "{} is given twice.", excerpt(names_.back()));
      ends->push_back(offset());
    }
    // The parser has to read one character past a number.
    if (event == json::parse_event_t::value && ends)
      ends->push_back(offset() - (value.is_number() ? 1 : 0));
    return true;
  };
  try {
    object_ = json::parse(stream, note, true, true);
  } catch (const json::exception& error) {
    const std::string_view words = error.what();
    const std::size_t cause = std::min(words.find("syntax error"), words.find("number overflow"));
    fail(place(offset() - 1), "this is not JSON: {}.",
         words.substr(cause == std::string_view::npos ? 0 : cause, 120));
  }
  if (!object_.is_object()) refuse_form(source_);
}

std::string JsonData::place(std::size_t offset) const {
  const std::string_view before = std::string_view(text_).substr(0, offset);
  return fmt::format("{}, line {}, column {}", source_, std::ranges::count(before, '\n') + 1,
                     characters_in(before.substr(before.rfind('\n') + 1)) + 1);
}

std::string JsonData::where(const std::string& name, Index element) const {
  const std::vector<std::size_t>& ends = ends_.at(name);
  const std::size_t end = ends[std::min(element + 1, std::ssize(ends) - 1)];
  const std::size_t start = text_.find_last_of("{[,: \t\r\n", end - 1) + 1;
  return fmt::format("{} ({})", place(start), excerpt(name));
}

void JsonData::collect(const std::string& name, const json& value, const Shape& shape, int axis,
                       std::vector<double>& values) const {
  const auto here = [&] { return where(name, std::ssize(values)); };
  if (axis < shape.rank()) {
    if (!value.is_array() || std::ssize(value) != shape[axis])
      fail(here(), "the first row has {}, and this one does not.", counted(shape[axis], "value"));
    for (const json& part : value) collect(name, part, shape, axis + 1, values);
  } else if (value.is_null()) {
    fail(here(), "the value is missing. Fill it in, or remove it from every list.");
  } else if (!value.is_number() && !value.is_boolean()) {
    fail(here(), "{} is not a finite number.", excerpt(value.dump()));
  } else {
    values.push_back(value.is_boolean() ? (value.get<bool>() ? 1 : 0) : value.get<double>());
  }
}

Tensor JsonData::numbers(const std::string& name) const {
  Shape shape;
  for (const json* first = &object_.at(name); first->is_array(); first = &first->front()) {
    if (first->empty()) fail(where(name, -1), "the list is empty.");
    shape.push_back(std::ssize(*first));
  }
  std::vector<double> values;
  collect(name, object_.at(name), shape, 0, values);
  return tensor(values, shape);
}

Categories JsonData::categories(const std::string& name, const Strings& labels) const {
  TableColumn column{.name = name, .is_text = is_text(name)};
  if (column.is_text) {
    column.text = object_.at(name).get<Strings>();
    column.values.assign(column.text.size(), NAN);
  } else {
    column.values = numbers(name).to_vector();
  }
  Table::Contents contents{.source = source_, .line_word = "element"};
  for (Index row = 1; row <= std::ssize(column.values); ++row) contents.lines.push_back(row);
  contents.columns.push_back(std::move(column));
  return table_data(Table(std::move(contents)))->categories(name, labels);
}

}  // namespace

bool is_json(const InputFile& file) {
  const std::string start = file.read(0, 4096);
  const std::size_t first =
      start.find_first_not_of(" \t\r\n", start.starts_with(byte_order_mark) ? 3 : 0);
  const char letter = first == std::string::npos ? ' ' : start[first];
  if (letter == '{') return true;
  if (!file.name().ends_with(".json")) return false;
  if (letter != '/') refuse_form(file.name());  // a comment may come first
  return true;
}

std::unique_ptr<ModelData> json_data(const InputFile& file) {
  return std::make_unique<JsonData>(file);
}

}  // namespace reel::app
