#include "hmm/tree_stats.h"

#include <algorithm>
#include <cmath>

#include "base/options.h"
#include "hmm/aligned_frames.h"
#include "hmm/alignment.h"
#include "matrix/matrix_io.h"

namespace jebena {
namespace {

Context ReadContext(Reader& in) {
  in.Expect("EV");
  Context context;
  for (uint32_t keys = in.Unsigned(); keys > 0; --keys) {
    const int key = in.Int(), value = in.Int();
    if (value < 0 || key < kPdfClassKey || (!context.empty() && key <= context.back().first)) {
      Fail("found an impossible context; the statistics are damaged");
    }
    context.emplace_back(key, value);
  }
  return context;
}

}  // namespace

void ContextOptions::Register(Options& options) {
  options.Add("context-width", &width, "How many phones the tree sees");
  options.Add("central-position", &central_position, "The place of the phone itself among them, from 0");
}

void ContextOptions::Check() const { ContextDependency(width, central_position, {}); }

std::optional<int> ValueOf(const Context& context, int key) {
  const auto found = std::ranges::find(context, key, &std::pair<int, int>::first);
  return found == context.end() ? std::nullopt : std::optional(found->second);
}

int LeafOf(const TreeNode& root, const Context& context) {
  const TreeNode* node = &root;
  while (node && node->kind != TreeNode::kLeaf) {
    const std::optional<int> value = ValueOf(context, node->key);
    node = value ? node->Child(*value) : nullptr;
  }
  if (node) return node->pdf;
  std::string text;
  for (const auto& [key, value] : context) text += fmt::format(" {}:{}", key, value);
  Fail("the tree has no leaf for the context{}; are the roots and the statistics from one lang folder?",
       text);
}

TreeStats TreeStats::Read(Reader& in) {
  in.Expect("BTS");
  TreeStats result;
  for (uint32_t count = in.Unsigned(); count > 0; --count) {
    const Context context = ReadContext(in);
    if (!in.Bool()) continue;
    in.Expect("GCL");
    GaussianStats stats;
    stats.count = in.Double();
    result.variance_floor_ = in.Double();
    const DoubleMatrix moments = ReadMatrix<double>(in);
    stats.moments.assign(moments.values().begin(), moments.values().end());
    const auto in_range = [](double x) { return std::abs(x) < 1e100; };
    if (moments.rows() != 2 || moments.empty() || !std::ranges::all_of(stats.moments, in_range) ||
        !in_range(stats.count) || stats.count < 0 || !(result.variance_floor_ > 0)) {
      Fail("found impossible sums; the statistics are damaged");
    }
    result.Add(context, stats);
  }
  return result;
}

void TreeStats::Write(Writer& out) const {
  out.Token("BTS").Unsigned(contexts_.size());
  for (const auto& [context, stats] : contexts_) {
    out.Token("EV").Unsigned(context.size());
    for (const auto& [key, value] : context) out.Int(key).Int(value);
    out.Newline().Bool(true).Token("GCL").Double(stats.count).Double(variance_floor_);
    WriteMatrix(out, ConstDoubleMatrixView(stats.moments.data(), 2, stats.dim()));
  }
  out.Newline();
}

bool TreeStats::AddUtterance(const TransitionModel& model, const ContextOptions& shape,
                             std::span<const int> context_independent_phones, ConstMatrixView features,
                             std::span<const int> alignment) {
  CheckFeatures(features, contexts_.empty() ? features.cols() : dim());
  const PhoneSegments split = SplitIntoPhones(model, alignment);
  if (!split.complete) return false;
  const std::vector<int> phones = split.Phones();
  for (int i = 0; i < phones.size(); ++i) {
    const bool independent = std::ranges::count(context_independent_phones, phones[i]) > 0;
    const std::vector<int> window = ContextWindow(phones, i, shape.width, shape.central_position);
    Context context = {{kPdfClassKey, 0}};
    for (int position = 0; position < shape.width; ++position) {
      if (!independent || position == shape.central_position)
        context.emplace_back(position, window[position]);
    }
    const PhoneSegment& segment = split.segments[i];
    for (int t = segment.begin; t < segment.begin + segment.length; ++t) {
      context[0].second = model.PdfClass(alignment[t]);
      contexts_[context].AddFrame(features.Row(t));
    }
  }
  return true;
}

void TreeStats::Add(const Context& context, const GaussianStats& stats) {
  if (!contexts_.empty() && stats.dim() != dim()) {
    Fail("statistics of dimension {} cannot be added to those of dimension {}", stats.dim(), dim());
  }
  contexts_[context].Add(stats);
}

void TreeStats::Add(const TreeStats& other) {
  if (contexts_.empty()) variance_floor_ = other.variance_floor_;
  for (const auto& [context, stats] : other.contexts_) Add(context, stats);
}

void TreeStats::CheckShape(const ContextOptions& shape) const {
  shape.Check();
  if (contexts_.empty()) Fail("the tree statistics are empty");
  for (const auto& [context, stats] : contexts_) {
    const bool has_phone = ValueOf(context, shape.central_position) > 0 && ValueOf(context, kPdfClassKey);
    if (!has_phone || context.back().first >= shape.width ||
        (context.size() != 2 && context.size() != shape.width + 1)) {
      Fail("the tree statistics were not gathered with --context-width={} --central-position={}", shape.width,
           shape.central_position);
    }
  }
}

std::vector<int> TreeStats::LikestPdfs(const ContextDependency& tree, const ContextDependency& older) const {
  const int shift = tree.central_position() - older.central_position();
  if (shift < 0 || shift + older.context_width() > tree.context_width())
    Fail("the old tree has a wider context than the new one");
  std::vector<std::map<int, double>> frames(tree.num_pdfs());
  for (const auto& [context, stats] : contexts_) {
    // Negative keys are not places.
    Context narrower;
    for (const auto& [key, value] : context) {
      if (key < 0 || (key >= shift && key - shift < older.context_width()))
        narrower.emplace_back(key < 0 ? key : key - shift, value);
    }
    frames[LeafOf(tree.root(), context)][LeafOf(older.root(), narrower)] += stats.count;
  }
  std::vector<int> likest;
  for (const auto& shares : frames)
    likest.push_back(shares.empty() ? -1 : std::ranges::max_element(shares, {}, [](const auto& share) {
                                             return share.second;
                                           })->first);
  return likest;
}

std::vector<GaussianStats> TreeStats::SumByPdf(const ContextDependency& tree) const {
  CheckShape({tree.context_width(), tree.central_position()});
  std::vector<GaussianStats> sums(tree.num_pdfs());
  for (const auto& [context, stats] : contexts_) sums[LeafOf(tree.root(), context)].Add(stats);
  return sums;
}

}  // namespace jebena
