// A report as files: one self-contained page, and each table and plot as CSV.
#pragma once

#include <reel/apps/report/output_folder.hpp>
#include <reel/apps/report/report.hpp>

namespace reel::app {

// What stands above the report's own blocks.
struct Cover {
  std::string title;
  std::string command_line;
  std::string details;
  Strings doubts;  // why the numbers cannot be trusted
  Strings warnings;
  Listing figures;
};

struct WrittenPage {
  std::string path;
  Strings faults;  // why some plots were not drawn
};

WrittenPage write_page(const Cover& cover, const Report& report, OutputFolder& folder);

// The tables' CSV files alone.
void write_tables(const Cover& cover, const Report& report, OutputFolder& folder);

}  // namespace reel::app
