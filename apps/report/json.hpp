// A JSON object, filled in one key at a time.
#pragma once

#include <reel/apps/report/value.hpp>

namespace reel::app {

// A path into nested objects. Only a literal is split at its dots, as in "test.rmse", because a
// user's name may have a dot in it: write {"parameters", name, "sd"}.
struct Key {
  Key(const char* dotted);
  Key(const std::string& name) : parts{name} {}
  Key(std::initializer_list<std::string> path) : parts(path) {}

  Strings parts;
};

class Json {
 public:
  void set(Key key, Value value) { entries_.emplace_back(std::move(key), std::move(value)); }

  // One line. Numbers that are not finite become "nan", "inf" and "-inf".
  std::string text() const;

 private:
  std::vector<std::pair<Key, Value>> entries_;
};

}  // namespace reel::app
