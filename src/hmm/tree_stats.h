// What a tree is built from: Gaussian statistics for each pdf class of each phone in each context seen.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "hmm/gaussian_stats.h"
#include "hmm/transition_model.h"
#include "matrix/matrix.h"

namespace jebena {

struct ContextOptions {
  void Register(Options& options);
  void Check() const;

  int width = 3;
  int central_position = 1;
};

// Pairs of a key and its value, sorted by key. A context-independent phone has no keys for its neighbours.
using Context = std::vector<std::pair<int, int>>;
std::optional<int> ValueOf(const Context& context, int key);

class TreeStats {
 public:
  explicit TreeStats(double variance_floor = 0.01) : variance_floor_(variance_floor) {}
  static TreeStats Read(Reader& in);
  void Write(Writer& out) const;

  // False, with nothing added, if the alignment has an unfinished phone.
  bool AddUtterance(const TransitionModel& model, const ContextOptions& shape,
                    std::span<const int> context_independent_phones, ConstMatrixView features,
                    std::span<const int> alignment);
  void Add(const Context& context, const GaussianStats& stats);
  void Add(const TreeStats& other);

  // 0 while it is empty.
  int dim() const { return contexts_.empty() ? 0 : contexts_.begin()->second.dim(); }
  double variance_floor() const { return variance_floor_; }
  const std::map<Context, GaussianStats>& contexts() const { return contexts_; }

  // Throws if there are no statistics, or if they were gathered with another shape of context.
  void CheckShape(const ContextOptions& shape) const;
  std::vector<GaussianStats> SumByPdf(const ContextDependency& tree) const;
  // For each pdf of the tree, that of an older one with which it shares the most frames; -1 if it has none.
  std::vector<int> LikestPdfs(const ContextDependency& tree, const ContextDependency& older) const;

 private:
  double variance_floor_;
  std::map<Context, GaussianStats> contexts_;
};

// Throws if the tree has no leaf for the context.
int LeafOf(const TreeNode& root, const Context& context);

}  // namespace jebena
