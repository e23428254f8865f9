// A demo is one file in demos/ that registers itself. See demos/burgers.cpp.
#pragma once

#include <reel/apps/frame/session.hpp>

namespace reel::app {

enum class Effort : std::uint8_t { quick, normal, longest };

class Demo : public Session {
 public:
  Demo(const Session& session, std::string data, Effort effort)
      : Session(session), data(std::move(data)), effort(effort) {}

  // By --quick (about a second), neither (seconds, and at most a minute) or --long (ten minutes).
  template <class T>
  T choose(const T& quick, const T& normal, const T& longest) const {
    return effort == Effort::quick ? quick : effort == Effort::normal ? normal : longest;
  }

  // A figure under `metrics`. If it is not finite, the run is not to be trusted.
  void metric(const std::string& name, double value, const std::string& beside = "");
  void metric(const std::string& name, const Tensor& value, const std::string& beside = "");

  const std::string data;  // the path given with --data, or empty
  const Effort effort;
};

// To stand beside a metric.
std::string exact(double value);
std::string published(double value, const std::string& source = "");

enum class Topic : std::uint8_t {
  regression,
  sensitivity,
  networks,
  differential_equations,
  unsupervised,
  bayesian,
  other,
};

struct DemoEntry {
  std::string name;
  Topic topic = Topic::other;
  std::string question;  // a few words, for the list and as the title of its report
  std::string data;      // what --data should name; empty if it takes none
  void (*run)(Demo&) = nullptr;
};

const std::vector<DemoEntry>& demos();  // by topic, and then by name
bool add_demo(const DemoEntry& demo);

}  // namespace reel::app
