#include "chain/merge.h"

#include <algorithm>

namespace jebena {
namespace {

// The size that minibatch rules go by.
int LongestIndexList(const ChainExample& example) {
  size_t rows = 0;
  for (const ExampleInput& input : example.inputs) rows = std::max(rows, input.indexes.size());
  for (const ChainOutput& output : example.outputs) rows = std::max(rows, output.indexes.size());
  return rows;
}

ExampleInput MergeInputs(std::span<const ChainExample> examples, int which) {
  const ExampleInput& first = examples[0].inputs[which];
  const int count = examples.size(), rows = first.features.rows();
  std::vector<Index> indexes;
  indexes.reserve(count * rows);
  Matrix features(count * rows, first.features.cols());
  for (int n = 0; n < count; ++n) {
    for (const Index& index : first.indexes) indexes.push_back({n, index.t, index.x});
    features.Rows(n * rows, rows).CopyFrom(examples[n].inputs[which].features.ToMatrix());
  }
  return {first.name, std::move(indexes), std::move(features)};
}

ChainOutput MergeOutputs(std::span<const ChainExample> examples, int which) {
  const ChainOutput& first = examples[0].outputs[which];
  const int count = examples.size(), frames = first.indexes.size();
  ChainOutput merged{first.name, {}, {}, {}};
  for (const Index& index : first.indexes) {
    for (int n = 0; n < count; ++n) merged.indexes.push_back({n, index.t, index.x});
  }
  std::vector<const Supervision*> parts;
  for (int n = 0; n < count; ++n) {
    const ChainOutput& output = examples[n].outputs[which];
    parts.push_back(&output.supervision);
    if (output.deriv_weights.empty()) continue;
    merged.deriv_weights.resize(count * frames, 1);
    for (int f = 0; f < frames; ++f) merged.deriv_weights[f * count + n] = output.deriv_weights[f];
  }
  merged.supervision = MergeSupervisions(parts);
  return merged;
}

}  // namespace

bool CanMerge(const ChainExample& a, const ChainExample& b) {
  const auto same_input = [](const ExampleInput& x, const ExampleInput& y) {
    return x.indexes == y.indexes && x.name == y.name && x.features.cols() == y.features.cols();
  };
  const auto same_output = [](const ChainOutput& x, const ChainOutput& y) {
    const Supervision &s = x.supervision, &t = y.supervision;
    return x.indexes == y.indexes && x.name == y.name && s.weight == t.weight && s.label_dim == t.label_dim &&
           s.is_end_to_end() == t.is_end_to_end();
  };
  return std::ranges::equal(a.inputs, b.inputs, same_input) &&
         std::ranges::equal(a.outputs, b.outputs, same_output);
}

ChainExample MergeExamples(std::span<const ChainExample> examples) {
  JEBENA_CHECK(!examples.empty());
  ChainExample merged;
  for (int i = 0; i < examples[0].inputs.size(); ++i) merged.inputs.push_back(MergeInputs(examples, i));
  for (int i = 0; i < examples[0].outputs.size(); ++i) merged.outputs.push_back(MergeOutputs(examples, i));
  return merged;
}

void MergeOptions::Register(Options& options) {
  options.Add("minibatch-size", &minibatch_size,
              "A size (128), a choice (32,16), a range (1:64), or such rules by the examples' input rows "
              "(150=64,32/300=32). Sizes below the largest serve at the end of the input");
  options.Add("compress", &compress, "Compress the merged features");
  options.Add("keep-remainder", &keep_remainder,
              "Examples that fill no allowed size make a smaller minibatch, instead of being discarded");
  options.AddIgnored("discard-partial-minibatches");
  options.AddIgnored("measure-output-frames");
  options.AddFixed("multilingual-eg", "false");
}

ExampleMerger::ExampleMerger(const MergeOptions& options, Sink sink)
    : options_(options), rules_(options.minibatch_size), sink_(std::move(sink)) {}

void ExampleMerger::Add(ChainExample example) {
  for (const ChainOutput& output : example.outputs) {
    if (output.supervision.num_sequences != 1)
      Fail("this is a minibatch already, and cannot be merged again");
  }
  ++num_examples_;
  const int full_size = rules_.Largest(LongestIndexList(example));
  auto group = std::ranges::find_if(waiting_, [&](const Group& g) { return CanMerge(g[0], example); });
  if (group == waiting_.end()) group = waiting_.emplace(group);
  group->push_back(std::move(example));
  if (group->size() < full_size) return;
  Emit(*group, full_size);
  waiting_.erase(group);
}

void ExampleMerger::Finish() {
  for (Group& group : waiting_) {
    const int rows = LongestIndexList(group[0]);
    while (const int size = rules_.LargestWithin(rows, group.size())) Emit(group, size);
    if (options_.keep_remainder && !group.empty()) Emit(group, group.size());
    num_discarded_ += group.size();
  }
  waiting_.clear();
}

void ExampleMerger::Emit(Group& group, int count) {
  ChainExample minibatch = MergeExamples(std::span(group).first(count));
  group.erase(group.begin(), group.begin() + count);
  if (options_.compress) {
    for (ExampleInput& input : minibatch.inputs) input.features.Compress();
  }
  sink_(fmt::format("merged-{}-{}", num_minibatches_++, count), std::move(minibatch));
}

}  // namespace jebena
