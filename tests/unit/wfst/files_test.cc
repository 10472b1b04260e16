#include "base/files.h"
#include "support/paths.h"
#include "table/table.h"
#include "wfst/fst_io.h"
#include "wfst/lattice.h"
#include "wfst/symbol_table.h"

namespace jebena {
namespace {

constexpr const char* kCompactText = "\n0\t1\t7\t1.5,-2,3_3_4\n0\t1\t8\n1\t2\t0\t0,1,5\n2\t0.25,0,6_6\n\n";

TEST(FstFiles, EveryLayoutComesBack) {
  const ScratchFolder folder;
  Random random(1, "layouts");
  for (const Fst& fst : {RandomFst({.cyclic = true, .acceptor = true}, random), Fst()}) {
    for (const FstLayout layout : {FstLayout::kVector, FstLayout::kConst, FstLayout::kCompactAcceptor}) {
      WriteFst(folder / "a.fst", fst, layout);
      EXPECT_EQ(Encoded(ReadFst(folder / "a.fst"), true), Encoded(fst, true));
    }
    ExpectSameRelation(Enumerate(Decoded<Fst>(Encoded(fst, false), true), 4), Enumerate(fst, 4), 1e-5);
  }
}

TEST(FstFiles, SurviveDamage) {
  Random random(1, "damaged fst");
  const Fst fst = RandomFst({.acceptor = true}, random);
  ExpectSurvivesDamage(fst, 1000);
  const ScratchFolder folder;
  for (const FstLayout layout : {FstLayout::kConst, FstLayout::kCompactAcceptor}) {
    WriteFst(folder / "a.fst", fst, layout);
    const std::string whole = ReadFile(folder / "a.fst");
    for (size_t place = 0; place < whole.size(); ++place) {
      EXPECT_THROW(Decoded<Fst>(whole.substr(0, place), true), Error);
      std::string bytes = whole;
      bytes[place] = '\x7f';
      try {
        Fst damaged = Decoded<Fst>(bytes, true);
        Connect(damaged);
      } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a refusal is as good as a valid FST.
      }
    }
  }
}

TEST(FstFiles, NameWhatIsWrong) {
  EXPECT_REFUSED(Decoded<Fst>(Encoded(Fst{0, {{{{1, 1, 0, 5}}}}}, true), true), "state 5");
  EXPECT_REFUSED(Decoded<Fst>("0 2000000000 1 1\n", true), "too high");
  EXPECT_REFUSED(Decoded<Fst>("0 1 1 1 nan\n", true), "nan");
  EXPECT_REFUSED(Decoded<Fst>("", true), "ends too early");
  EXPECT_REFUSED(Decoded<Fst>("\n0 1 1 1\n1\n", true), "ends too early");
  EXPECT_REFUSED(Decoded<Fst>(Encoded(CompactLattice(), true), true), "compactlattice44");
  EXPECT_REFUSED(Decoded<Lattice>(Encoded(Fst(), true), true), "expected a lattice");
}

TEST(FstFiles, KaldisAreRead) {
  SKIP_WITHOUT_SHARED();
  EXPECT_EQ(ReadFst(Fixture("decode/HCLG.fst")).num_states(), 548);
  int count = 0;
  for (const auto& entry : SequentialReader<Fst>("ark:" + Fixture("ali/train_graphs.fsts"))) {
    count += entry.value.start != kNoState;
  }
  EXPECT_EQ(count, 3);
}

TEST(LatticeFiles, EachFormReadsAsTheOther) {
  const auto compact = Decoded<CompactLattice>(kCompactText, true);
  EXPECT_EQ(Encoded(Decoded<CompactLattice>(Encoded(compact, true), true), false), kCompactText);
  const auto plain = Decoded<Lattice>(kCompactText, true);
  EXPECT_EQ(Encoded(plain, false),
            "\n0\t3\t3\t7\t1.5,-2\n0\t1\t0\t8\n1\t2\t5\t0\t0,1\n2\t6\t6\t0\t0.25,"
            "0\n3\t4\t3\t0\n4\t1\t4\t0\n5\n6\t5\t6\t0\n\n");
  for (const bool binary : {true, false}) {
    EXPECT_EQ(Encoded(Decoded<CompactLattice>(Encoded(plain, binary), true), false),
              "\n0\t1\t7\t1.5,-2,3_3_4\n0\t1\t8\n1\t2\t0\t0.25,1,5_6_6\n2\n\n");
  }
  ExpectSurvivesDamage(compact, 1000);
  ExpectSurvivesDamage(plain, 1000);
}

TEST(SymbolTable, ReadsGapsAndRefusesRepeats) {
  const ScratchFolder folder;
  SymbolTable table = SymbolTable::FromFile(folder.Put("words", "b\t7\r\n<eps> 0\n\na 2"));
  EXPECT_EQ(table.Add("c"), 8);
  EXPECT_EQ(table.Text(), "<eps> 0\na 2\nb 7\nc 8\n");
  EXPECT_REFUSED(table.Symbol(3), "3 is not in");
  EXPECT_REFUSED(SymbolTable::FromFile(folder.Put("bad", "a 1\nb 1\n")), "line 2");
  EXPECT_REFUSED(SymbolTable::FromFile(folder.Put("bad", "a 1\na 2\n")), "twice");
  EXPECT_REFUSED(SymbolTable::FromFile(folder.Put("bad", "a b c\n")), "a symbol and its number");
}

}  // namespace
}  // namespace jebena
