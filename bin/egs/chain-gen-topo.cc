#include <algorithm>

#include "base/files.h"
#include "base/program.h"
#include "base/text.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Prints the topology of chain models: a phone's first frame has one pdf, and any more have another.\n"
      "Usage: chain-gen-topo <nonsilence-phones> <silence-phones>\n"
      " e.g.: chain-gen-topo 4:5:6:7 1:2:3 > topo";
  return RunProgram(argc, argv, usage, [](Options& options) {
    const auto args = options.Parse(2);
    std::vector<int> phones = ParseIntList(args[0]);
    for (const int phone : ParseIntList(args[1])) phones.push_back(phone);
    std::ranges::sort(phones);
    if (phones.empty() || phones[0] < 1) Fail("phones are numbered from 1, and at least one is needed");
    if (const auto twice = std::ranges::adjacent_find(phones); twice != phones.end()) {
      Fail("phone {} is listed twice", *twice);
    }
    WriteFile("-", fmt::format("<Topology>\n<TopologyEntry>\n<ForPhones>\n{}\n</ForPhones>\n"
                               "<State> 0 <ForwardPdfClass> 0 <SelfLoopPdfClass> 1 "
                               "<Transition> 0 0.5 <Transition> 1 0.5 </State>\n"
                               "<State> 1 </State>\n</TopologyEntry>\n</Topology>\n",
                               Join(phones, " ")));
  });
}
