// The phonetic decision tree (the file "tree"): which pdf a state of a phone uses among given neighbours.
#pragma once

#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "base/encoding.h"

namespace jebena {

// A question is about a key: a position in the window of phones, or the pdf class.
constexpr int kPdfClassKey = -1;
// Tables are indexed by pdf, so readers refuse larger numbers as damage.
constexpr int kLargestPdf = 1 << 24;

struct TreeNode {
  enum Kind { kEmpty, kLeaf, kSplit, kTable };

  static TreeNode Leaf(int pdf) { return {kLeaf, 0, pdf, {}, {}}; }
  static TreeNode Split(int key, std::vector<int> yes_values, TreeNode yes, TreeNode no);
  static TreeNode Table(int key, std::vector<TreeNode> by_value) {
    return {kTable, key, 0, {}, std::move(by_value)};
  }

  // The child that a split or a table gives to this value of its key; null if there is none.
  const TreeNode* Child(int value) const;

  Kind kind = kEmpty;
  int key = 0;
  int pdf = 0;
  std::vector<int> yes_values;     // Sorted.
  std::vector<TreeNode> children;  // Yes and no, or one per value.
};

// A window holds context_width() phones with the phone itself at central_position(); 0 stands for the
// neighbours beyond the ends of an utterance.
class ContextDependency {
 public:
  ContextDependency(int context_width, int central_position, TreeNode root);
  static ContextDependency Read(Reader& in);
  void Write(Writer& out) const;

  int context_width() const { return context_width_; }
  int central_position() const { return central_position_; }
  int num_pdfs() const { return num_pdfs_; }
  const TreeNode& root() const { return root_; }

  std::optional<int> FindPdf(std::span<const int> window, int pdf_class) const;
  // Throws where the tree has no answer.
  int Pdf(std::span<const int> window, int pdf_class) const;

  // Sorted. Both answers are followed at a question about a position that holds kAnyPhone.
  static constexpr int kAnyPhone = -1;
  std::vector<int> PossiblePdfs(std::span<const int> window, int pdf_class) const;
  // The pairs of pdfs that two classes of `phone` can have at once, among neighbours from `phones`. Sorted.
  std::vector<std::pair<int, int>> PossiblePdfPairs(int phone, int first_class, int second_class,
                                                    std::span<const int> phones) const;

 private:
  int context_width_, central_position_;
  int num_pdfs_ = 0;
  TreeNode root_;
};

// The window around phones[index].
std::vector<int> ContextWindow(std::span<const int> phones, int index, int context_width,
                               int central_position);

}  // namespace jebena
