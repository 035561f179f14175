// Finished work is never replaced by less, and a run can grow.
#include <fmt/core.h>

#include <random>

#include "engine/safetensors.h"
#include "lab/runs/seed_folder.h"
#include "tests/app/program.h"

namespace acerlab::test {
namespace {

namespace fs = std::filesystem;

TEST_F(Program, OnlyTheSeedsThatAreGoneOrNewAreTrained) {
  train("--seeds 4 --out four");
  train("--seeds 3 --out run");
  const Files three = files("run");
  const auto written = fs::last_write_time("run/seed-0/policy.safetensors");
  fs::remove_all("run/seed-1");
  EXPECT_TRUE(holds(run("train --resume run").err, "2 seeds finished before"));
  EXPECT_TRUE(files("run") == three);

  fs::copy("run", "edited", fs::copy_options::recursive);
  shell("sed -i 's/^seeds = .*/seeds = 4/' edited/config.toml");
  run("train --resume edited");
  run("train --resume run --seeds 4 --stop-after 5");
  run("train --resume run");
  EXPECT_TRUE(files("run") == files("four"));
  EXPECT_TRUE(files("edited") == files("four"));
  EXPECT_EQ(fs::last_write_time("run/seed-0/policy.safetensors"), written);
  EXPECT_TRUE(refuses("train --resume run --seeds 3", "or gain seeds"));
}

TEST_F(Program, AFinishedRunGoesOnToTheFilesOfALongerOne) {
  train("--seeds 3 --dialogues 18 --epsilon-dialogues 10 --out long");
  train("--seeds 2 --out run");
  const std::string finished = read("run/seed-0/policy.safetensors");
  fs::copy("run", "bare", fs::copy_options::recursive);
  shell("rm bare/*/checkpoint.safetensors; sed -i 's/^dialogues = .*/dialogues = 18/' bare/config.toml");
  for (const auto& [folder, from] : {std::pair{"run", 10}, {"bare", 0}}) {
    const Finished part = run(fmt::format("train --resume {} --dialogues 18 --stop-after 13", folder));
    EXPECT_TRUE(holds(part.err, fmt::format("from dialogue {}", from)));
    EXPECT_TRUE(read(fs::path(folder) / "seed-0/policy.safetensors") == finished);
    run(fmt::format("train --resume {} --seeds 3", folder));
    EXPECT_TRUE(files(folder) == files("long")) << folder;
  }
  EXPECT_TRUE(refuses("train --resume run --dialogues 10", "it has trained on 18 dialogues"));
}

TEST_F(Program, ASeedsFolderTakesNothingLesserFromAnyCaller) {
  train("--out run");
  train("--out fresh --stop-after 0");
  const rl::Policy fresh = rl::Policy::read("fresh/seed-0/policy.safetensors");
  const lab::SeedFolder folder("run/seed-0");
  const Files before = files("run");
  const auto offer = [&](int played, int planned, const char* discount = "0.99") {
    folder.save_policy_if_newer(
        fresh,
        {.settings = {{"dialogues", std::to_string(planned)}, {"discount", discount}}, .played = played});
  };
  for (const int played : {0, 10, 11}) offer(played, 12);
  offer(10, 10);
  folder.save_result_if_longer({.curve = {.snapshots = {{4, {}}}}, .played = 4});
  EXPECT_TRUE(files("run") == before);
  fs::remove(folder.result());
  offer(9, 9);
  offer(11, 12);
  offer(12, 12, "0.5");
  EXPECT_TRUE(read(folder.policy()) == before.at("seed-0/policy.safetensors"));
  offer(12, 12);
  EXPECT_EQ(rl::Policy::read(folder.policy()).weights, fresh.weights);
}

TEST_F(Program, APolicyAloneStillGuardsItsSeed) {
  train("--out run");
  shell(
      "rm run/seed-0/result.json run/seed-0/checkpoint.*; sed -i 's/^discount = .*/discount = 0.5/' "
      "run/config.toml");
  EXPECT_TRUE(refuses("train --resume run", "policy.safetensors: it was made with --discount 0.99"));
  fs::remove("run/config.toml");
  EXPECT_TRUE(refuses("train --out run", "holds trained seeds"));
}

TEST_F(Program, ADamagedFolderIsRefusedOrResumedWithItsFinishedSeedsUnchanged) {
  train("--seeds 3 --out early --stop-after 3");
  train("--seeds 3 --out late --stop-after 8");
  train("--seeds 3 --out whole");
  const Files whole = files("whole");
  std::mt19937 random(12);
  const auto any = [&](const std::vector<std::string>& choices) {
    return choices[random() % choices.size()];
  };
  std::map<int, int> outcomes;
  for (int trial = 0; trial < 150; ++trial) {
    std::string script = "rm -rf run; cp -r " + any({"whole", "whole", "whole", "late"}) + " run";
    for (auto left = 1 + random() % 3; left > 0; --left) {
      const std::string seed = any({"seed-0", "seed-1", "seed-2"});
      const std::string own =
          seed + any({"/policy.safetensors", "/checkpoint.safetensors", "/result.json", "/time.json"});
      const std::string file = any({own, own, own, own, own, "config.toml", "metrics.csv"});
      const std::string moment = any({"early/", "late/", "whole/"});
      const std::string edit = any({"seeds = 2", "seeds = 4", "seed = 1", "dialogues = 8", "discount = 0.5",
                                    "eval_every = 5", "env = 3"});
      script +=
          "; " +
          any({"rm run/" + file, "rm -r run/" + seed,
               fmt::format("truncate -cs {} run/{}", random() % 300, file),
               fmt::format("cp {0}{1} run/{1}", moment, file),
               fmt::format("rm -r run/{1}; cp -r {0}{1} run", moment, seed),
               fmt::format("sed -i 's/^{} .*/{}/' run/config.toml", edit.substr(0, edit.find(' ')), edit)});
    }
    SCOPED_TRACE(script);
    shell(script);
    Files before = files("run");
    const std::string stop = any({"", "", " --stop-after 9"});
    const Finished resumed = shell(program() + " train --resume run" + stop);
    Files after = files("run");
    ++outcomes[resumed.code];
    if (resumed.code != 0) {
      ASSERT_EQ(resumed.code, 2) << resumed.err;
      ASSERT_EQ(std::ranges::count(resumed.err, '\n'), 1) << resumed.err;
      ASSERT_TRUE(after == before) << resumed.err;
      continue;
    }
    for (const std::string seed : {"seed-0", "seed-1", "seed-2"}) {
      const std::string policy = seed + "/policy.safetensors";
      const std::string result = seed + "/result.json";
      const bool was_finished = before.contains(result) || before[policy] == whole.at(policy);
      ASSERT_TRUE(!was_finished || after[policy] == before[policy]) << seed;
      ASSERT_TRUE(!before.contains(result) || after[result] == before[result]) << seed;
    }
  }
  EXPECT_GT(outcomes[0], 30);
  EXPECT_GT(outcomes[2], 30);
}

TEST_F(Program, AnAlteredPolicyIsRefusedForItsTrueCause) {
  const std::string path = "run/seed-0/policy.safetensors";
  for (const std::string flags : {"--hidden 4", "--algo gp"}) {
    fs::remove_all("run");
    run("train --dialogues 3 --eval-dialogues 2 --actions summary --out run " + flags);
    std::string bytes = read(path);
    bytes[bytes.find("}}") + 2000] ^= 1;
    write(path, bytes);
    EXPECT_TRUE(refuses("eval run", path + ": it was altered"));
    write(path, bytes.replace(bytes.find("F32"), 3, "F16"));
    EXPECT_TRUE(refuses("eval run", "\"F16\", which acerlab does not read; save weights as F32"));
  }
}

TEST_F(Program, ACheckpointTakesLittleMemoryBesideReplay) {
  const auto peak = [&](const std::string& command) {
    return std::stod(
        shell(fmt::format("python3 -c 'import os, resource, sys; os.system(sys.argv[1]); "
                          "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)' \"{} {} >&2\"",
                          program(), command))
            .out);
  };
  const std::string flags =
      " --hidden 4 --batch-dialogues 1 --dialogues-per-step 100 --dialogues 6000 --replay-dialogues 6000 "
      "--eval-every 6000 --threads 1";
  write("s.toml", "");
  const double without = peak("sweep s.toml --checkpoint-seconds 1000" + flags);
  EXPECT_LT(peak("train --out run" + flags), 1.3 * without);
  // Resuming reads the file whole, which holds the turns without replay's spare room.
  const auto kilobytes = static_cast<double>(fs::file_size("run/seed-0/checkpoint.safetensors")) / 1024;
  EXPECT_LT(peak("train --resume run --dialogues 6100"), without + 1.5 * kilobytes);
  EXPECT_EQ(ArrayFile::read("run/seed-0/checkpoint.safetensors").get<int>("replay.committed", {1}).front(),
            6100);
}

TEST_F(Program, ATableWhoseNameIsNotUtf8Resumes) {
  fs::copy(project() / "examples/hotels.csv", "h\xF4tels.csv");
  train("--domain h\xF4tels.csv --out whole");
  train("--domain h\xF4tels.csv --out run --stop-after 5");
  run("train --resume run");
  EXPECT_TRUE(files("run") == files("whole"));
}

}  // namespace
}  // namespace acerlab::test
