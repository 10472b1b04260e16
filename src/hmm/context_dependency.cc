#include "hmm/context_dependency.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/text.h"

namespace jebena {
namespace {

// Far beyond real trees. They keep a damaged file from exhausting the stack or the memory.
constexpr int kDeepestTree = 2000;
constexpr int kWidestContext = 32;

TreeNode ReadNode(Reader& in, int depth) {
  if (depth > kDeepestTree) Fail("the tree is more than {} questions deep", kDeepestTree);
  if (in.Accept("NULL")) return {};
  if (in.Accept("CE")) return TreeNode::Leaf(in.Int());
  if (in.Accept("SE")) {
    const int key = in.Int();
    std::vector<int> yes_values = in.IntList();
    in.Expect("{");
    TreeNode yes = ReadNode(in, depth + 1);
    TreeNode no = ReadNode(in, depth + 1);
    in.Expect("}");
    return TreeNode::Split(key, std::move(yes_values), std::move(yes), std::move(no));
  }
  in.Expect("TE");
  TreeNode table = TreeNode::Table(in.Int(), {});
  const uint32_t size = in.Unsigned();
  in.Expect("(");
  while (table.children.size() < size) table.children.push_back(ReadNode(in, depth + 1));
  in.Expect(")");
  return table;
}

void WriteNode(Writer& out, const TreeNode& node) {
  if (node.kind == TreeNode::kEmpty) {
    out.Token("NULL");
  } else if (node.kind == TreeNode::kLeaf) {
    out.Token("CE").Int(node.pdf);
  } else {
    const bool split = node.kind == TreeNode::kSplit;
    if (split) {
      out.Token("SE").Int(node.key).IntList(node.yes_values).Token("{");
    } else {
      out.Token("TE").Int(node.key).Unsigned(node.children.size()).Token("(");
    }
    for (const TreeNode& child : node.children) WriteNode(out, child);
    out.Token(split ? "}" : ")").Newline();
  }
}

// Checks the node, and returns its largest pdf plus one.
int CountPdfs(const TreeNode& node, int context_width) {
  if (node.pdf < 0 || node.pdf > kLargestPdf) Fail("the tree has a leaf numbered {}", node.pdf);
  if (node.key < kPdfClassKey || node.key >= context_width) {
    Fail("the tree asks about position {} in a context of {} phones", node.key, context_width);
  }
  int count = node.kind == TreeNode::kLeaf ? node.pdf + 1 : 0;
  for (const TreeNode& child : node.children) count = std::max(count, CountPdfs(child, context_width));
  return count;
}

void CollectPdfs(const TreeNode& node, std::span<const int> window, int pdf_class, std::vector<int>& pdfs) {
  if (node.kind == TreeNode::kLeaf) return pdfs.push_back(node.pdf);
  const int value = node.key == kPdfClassKey ? pdf_class : window[node.key];
  if (value == ContextDependency::kAnyPhone) {
    for (const TreeNode& child : node.children) CollectPdfs(child, window, pdf_class, pdfs);
  } else if (const TreeNode* child = node.Child(value)) {
    CollectPdfs(*child, window, pdf_class, pdfs);
  }
}

// Fixes neighbours, nearest first, until one of the two pdfs is decided; it then goes with all of the other.
void CollectPdfPairs(const ContextDependency& tree, std::vector<int> window, std::pair<int, int> classes,
                     std::span<const int> phones, std::set<std::pair<int, int>>& pairs) {
  const std::vector<int> firsts = tree.PossiblePdfs(window, classes.first);
  const std::vector<int> seconds = tree.PossiblePdfs(window, classes.second);
  if (firsts.size() <= 1 || seconds.size() <= 1) {
    for (const int first : firsts) {
      for (const int second : seconds) pairs.emplace(first, second);
    }
    return;
  }
  const auto distance = [&](int position) { return std::abs(position - tree.central_position()); };
  int nearest = -1;
  for (int position = 0; position < window.size(); ++position) {
    if (window[position] != ContextDependency::kAnyPhone) continue;
    if (nearest < 0 || distance(position) < distance(nearest)) nearest = position;
  }
  for (size_t choice = 0; choice <= phones.size(); ++choice) {
    window[nearest] = choice < phones.size() ? phones[choice] : 0;
    CollectPdfPairs(tree, window, classes, phones, pairs);
  }
}

}  // namespace

TreeNode TreeNode::Split(int key, std::vector<int> yes_values, TreeNode yes, TreeNode no) {
  std::ranges::sort(yes_values);
  TreeNode node{kSplit, key, 0, std::move(yes_values), {}};
  node.children.push_back(std::move(yes));
  node.children.push_back(std::move(no));
  return node;
}

const TreeNode* TreeNode::Child(int value) const {
  if (kind == kSplit) return &children[std::ranges::binary_search(yes_values, value) ? 0 : 1];
  return value >= 0 && value < children.size() ? &children[value] : nullptr;
}

ContextDependency::ContextDependency(int context_width, int central_position, TreeNode root)
    : context_width_(context_width), central_position_(central_position), root_(std::move(root)) {
  if (central_position < 0 || central_position >= context_width || context_width > kWidestContext) {
    Fail("a context of width {} with central position {} is impossible", context_width, central_position);
  }
  num_pdfs_ = CountPdfs(root_, context_width);
}

ContextDependency ContextDependency::Read(Reader& in) {
  in.Expect("ContextDependency");
  const int width = in.Int(), central = in.Int();
  in.Expect("ToPdf");
  TreeNode root = ReadNode(in, 0);
  in.Expect("EndContextDependency");
  return {width, central, std::move(root)};
}

void ContextDependency::Write(Writer& out) const {
  out.Token("ContextDependency").Int(context_width_).Int(central_position_).Token("ToPdf");
  WriteNode(out, root_);
  out.Token("EndContextDependency");
}

std::optional<int> ContextDependency::FindPdf(std::span<const int> window, int pdf_class) const {
  JEBENA_CHECK(window.size() == context_width_);
  const TreeNode* node = &root_;
  while (node && node->kind != TreeNode::kLeaf) {
    node = node->Child(node->key == kPdfClassKey ? pdf_class : window[node->key]);
  }
  return node ? std::optional(node->pdf) : std::nullopt;
}

int ContextDependency::Pdf(std::span<const int> window, int pdf_class) const {
  if (const auto pdf = FindPdf(window, pdf_class)) return *pdf;
  Fail("the tree has no pdf for class {} of the phones [{}]; was it built with another lang folder?",
       pdf_class, Join(std::vector(window.begin(), window.end()), " "));
}

std::vector<int> ContextDependency::PossiblePdfs(std::span<const int> window, int pdf_class) const {
  JEBENA_CHECK(window.size() == context_width_);
  std::vector<int> pdfs;
  CollectPdfs(root_, window, pdf_class, pdfs);
  std::ranges::sort(pdfs);
  pdfs.erase(std::unique(pdfs.begin(), pdfs.end()), pdfs.end());
  return pdfs;
}

std::vector<std::pair<int, int>> ContextDependency::PossiblePdfPairs(int phone, int first_class,
                                                                     int second_class,
                                                                     std::span<const int> phones) const {
  std::vector<int> window(context_width_, kAnyPhone);
  window[central_position_] = phone;
  std::set<std::pair<int, int>> pairs;
  if (first_class == second_class) {
    for (const int pdf : PossiblePdfs(window, first_class)) pairs.emplace(pdf, pdf);
  } else {
    CollectPdfPairs(*this, window, {first_class, second_class}, phones, pairs);
  }
  return {pairs.begin(), pairs.end()};
}

std::vector<int> ContextWindow(std::span<const int> phones, int index, int context_width,
                               int central_position) {
  std::vector<int> window(context_width);
  for (int position = 0; position < context_width; ++position) {
    const int place = index + position - central_position;
    if (place >= 0 && place < phones.size()) window[position] = phones[place];
  }
  return window;
}

}  // namespace jebena
