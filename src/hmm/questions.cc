#include "hmm/questions.h"

#include <algorithm>
#include <numeric>

#include "base/files.h"
#include "base/lines.h"
#include "base/log.h"
#include "base/text.h"

namespace jebena {

IntSets ReadIntSets(const std::string& name) {
  IntSets sets;
  ForEachLine(name, [&](const std::string& line) {
    std::vector<int>& set = sets.emplace_back();
    for (const std::string& word : SplitWords(line)) set.push_back(Parse<int>(word));
    std::ranges::sort(set);
    if (const auto twice = std::ranges::adjacent_find(set); twice != set.end()) {
      Fail("{} is listed twice", *twice);
    }
  });
  return sets;
}

void WriteIntSets(const std::string& name, const IntSets& sets) {
  std::string text;
  for (const std::vector<int>& set : sets) text += Join(set, " ") + " \n";
  WriteFile(name, text);
}

IntSets ClusterPhones(const TreeStats& stats, const IntSets& phone_sets, std::span<const int> pdf_classes,
                      const ContextOptions& shape) {
  stats.CheckShape(shape);
  std::map<int, int> set_of;
  for (int s = 0; s < phone_sets.size(); ++s) {
    for (const int phone : phone_sets[s]) {
      if (!set_of.emplace(phone, s).second) Fail("phone {} is in two of the sets", phone);
    }
  }
  std::vector<GaussianStats> points(phone_sets.size());
  for (const auto& [context, sums] : stats.contexts()) {
    const auto set = set_of.find(*ValueOf(context, shape.central_position));
    if (set != set_of.end() && std::ranges::count(pdf_classes, *ValueOf(context, kPdfClassKey)) > 0) {
      points[set->second].Add(sums);
    }
  }
  std::vector<int> seen;
  for (int s = 0; s < points.size(); ++s) {
    if (points[s].count > 0) {
      seen.push_back(s);
    } else {
      Warn("The phones {} have no statistics and join no cluster", Join(phone_sets[s], " "));
    }
  }
  if (seen.empty()) Fail("none of the phones has statistics in the pdf classes of --pdf-class-list");

  IntSets clusters = phone_sets, questions = phone_sets;
  const std::vector<ClusterMerge> merges = MergeBottomUp(std::move(points), {seen}, stats.variance_floor());
  // The last merge yields all phones, which asks nothing.
  for (size_t m = 0; m + 1 < merges.size(); ++m) {
    std::vector<int>& cluster = clusters[merges[m].into];
    cluster.insert(cluster.end(), clusters[merges[m].from].begin(), clusters[merges[m].from].end());
    std::ranges::sort(cluster);
    questions.push_back(cluster);
  }
  std::ranges::reverse(questions);
  return questions;
}

Questions Questions::Compile(const Topology& topology, IntSets phone_sets, int context_width) {
  std::ranges::sort(phone_sets);
  phone_sets.erase(std::unique(phone_sets.begin(), phone_sets.end()), phone_sets.end());
  for (const std::vector<int>& set : phone_sets) {
    for (const int phone : set) {
      if (phone != 0 && !topology.HasPhone(phone))
        Fail("a question has phone {}; the topology has not", phone);
    }
  }
  Questions questions;
  for (int position = 0; position < context_width; ++position) questions.by_key[position] = phone_sets;

  int most_classes = 0;
  for (const int phone : topology.phones())
    most_classes = std::max(most_classes, topology.NumPdfClasses(phone));
  IntSets& about_class = questions.by_key[kPdfClassKey];
  for (int size = 1; size < most_classes; ++size) {
    std::vector<int>& set = about_class.emplace_back(size);
    std::iota(set.begin(), set.end(), 0);
  }
  return questions;
}

Questions Questions::Read(Reader& in) {
  in.Expect("<Questions>");
  Questions questions;
  while (in.Accept("<Key>")) {
    IntSets& sets = questions.by_key[in.Int()];
    in.Expect("<QuestionsForKey>");
    for (int count = in.Count(); count > 0; --count) std::ranges::sort(sets.emplace_back(in.IntList()));
    in.Expect("<RefineClustersOptions>");
    if (in.Int() != 0) Fail("refining questions is not supported; compile them with --num-iters-refine=0");
    in.Int();
    in.Expect("</RefineClustersOptions>");
    in.Expect("</QuestionsForKey>");
  }
  in.Expect("</Questions>");
  return questions;
}

void Questions::Write(Writer& out) const {
  out.Token("<Questions>");
  for (const auto& [key, sets] : by_key) {
    out.Token("<Key>").Int(key).Token("<QuestionsForKey>").Int(static_cast<int>(sets.size()));
    for (const std::vector<int>& set : sets) out.IntList(set);
    out.Token("<RefineClustersOptions>").Int(0).Int(2).Token("</RefineClustersOptions>");
    out.Token("</QuestionsForKey>");
  }
  out.Token("</Questions>");
}

}  // namespace jebena
