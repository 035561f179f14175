// Runs that are stopped, killed, or meet a bad disk.
#include <fmt/core.h>

#include <csignal>
#include <random>

#include "engine/safetensors.h"
#include "lab/runs/folder_lock.h"
#include "tests/app/program.h"

namespace acerlab::test {
namespace {

namespace fs = std::filesystem;

constexpr const char* kCheckpoint = "run/seed-1/checkpoint.safetensors";

TEST_F(Program, ResumingGivesTheFilesOfAnUnbrokenRun) {
  const std::string flags = "--seeds 2 --dialogues-per-step 2 --eval-every 3 --replay-dialogues 6 --json ";
  const Finished whole = train(flags + "--out whole");
  EXPECT_EQ(shell("cut -d, -f1 whole/metrics.csv | uniq | xargs").out, "dialogues 4 6 10\n");

  EXPECT_EQ(train(flags + "--out parts --stop-after 2").field("success"), "null");
  const Finished at_six = run("train --resume parts --stop-after 6 --threads 1 --json");
  EXPECT_EQ(run("train --resume parts --stop-after 8 --json").field("seeds"), at_six.field("seeds"));
  EXPECT_TRUE(refuses("train --resume parts --stop-after 2", "8 dialogues played"));
  EXPECT_TRUE(refuses("train --resume parts --discount 0.5", "--discount differs"));
  EXPECT_TRUE(refuses("train --resume parts --out whole", "--out"));

  // As if a later attempt had been killed while it wrote a row.
  write("parts/metrics.csv", read("parts/metrics.csv") + "10,0,0,-25,25\n1");
  for (int time = 0; time < 2; ++time) {
    EXPECT_EQ(run("train --resume parts --seeds 2 --json").field("seeds"), whole.field("seeds"));
    EXPECT_TRUE(files("parts") == files("whole"));
  }
}

TEST_F(Program, TwentyKillsAtRandomMomentsEndInTheSameBits) {
  // With a checkpoint after every few dialogues, most kills fall within a write.
  const std::string flags =
      " --seeds 2 --dialogues 3000 --hidden 12 --batch-dialogues 4 --replay-dialogues 50 "
      "--eval-every 5 --eval-dialogues 2 --threads 1";
  run("train --out whole" + flags);
  std::mt19937 random(7);
  for (int kill = 0; kill < 20; ++kill) {
    const std::string start = fs::exists("run/config.toml") ? "--resume run" : "--out run" + flags;
    const Finished killed = interrupt("train --checkpoint-seconds 0 " + start,
                                      fmt::format("sleep 0.{:03}", random() % 120), "KILL");
    ASSERT_TRUE(killed.code == 128 + SIGKILL || killed.code == 0) << killed.err;
  }
  run(fs::exists("run/config.toml") ? "train --resume run" : "train --out run" + flags);
  EXPECT_TRUE(files("run") == files("whole"));
}

TEST_F(Program, AKillBetweenTheSeedsCheckpointsLeavesOneWholeSet) {
  train("--seeds 2 --out whole");
  train("--seeds 2 --out later --stop-after 6");
  const auto resumes_from = [&](const std::vector<std::string>& written) {
    fs::remove_all("run");
    train("--seeds 2 --out run --stop-after 3");
    for (const std::string& name : written)
      write("run/" + name, read("later/" + name.substr(0, 6) + "/checkpoint.safetensors"));
    std::string heading = run("train --resume run").err;
    EXPECT_TRUE(files("run") == files("whole"));
    return heading;
  };
  EXPECT_TRUE(holds(
      resumes_from({"seed-0/checkpoint.safetensors.next", "seed-1/checkpoint.safetensors.next.partial"}),
      "from dialogue 3"));
  EXPECT_TRUE(holds(resumes_from({"seed-0/checkpoint.safetensors", "seed-1/checkpoint.safetensors.next"}),
                    "from dialogue 6"));
}

TEST_F(Program, ARunKilledBeforeItsFirstCheckpointStartsOver) {
  train("--pretrain 5 --out whole");
  train("--pretrain 5 --out run --stop-after 5");
  fs::remove("run/seed-0/checkpoint.safetensors");
  EXPECT_TRUE(holds(run("train --resume run").err, "from dialogue 0"));
  EXPECT_TRUE(files("run") == files("whole"));
}

TEST_F(Program, CtrlCAndSigtermSaveAndExit) {
  const std::string start =
      "train --dialogues 100000000 --eval-every 100000000 --hidden 4 --batch-dialogues 2 --out ";
  for (const std::string signal : {"INT", "TERM"}) {
    const Finished stopped = interrupt(start + signal, until_exists(signal + "/config.toml"), signal);
    EXPECT_EQ(stopped.code, 1);
    EXPECT_TRUE(holds(stopped.err, "to go on: acerlab train --resume " + signal));
    const ArrayFile saved = ArrayFile::read(signal + "/seed-0/checkpoint.safetensors");
    run(fmt::format("{}planned{} --stop-after {}", start, signal,
                    saved.get<int>("replay.committed", {1}).front()));
    EXPECT_TRUE(files(signal) == files("planned" + signal));
  }
}

TEST_F(Program, ADamagedCheckpointIsRefusedByName) {
  train("--seeds 2 --out run --stop-after 5");
  const std::string whole = read(kCheckpoint);
  const auto changed = [&](std::size_t at, char letter) {
    return std::string(whole).replace(at, 1, 1, letter);
  };
  const std::pair<std::string, const char*> cases[] = {
      {whole.substr(0, whole.size() - 1), "cut off"},
      {changed(whole.size() / 2, static_cast<char>(whole[whole.size() / 2] ^ 1)), "checksum"},
      {changed(whole.find("0.99"), '1'), "checksum"},
      {changed(whole.find("checkpoint 1") + 11, '2'), "newer acerlab"},
      {read("run/seed-0/checkpoint.safetensors"), "made with --seed 0, not 1"},
  };
  for (const auto& [bytes, words] : cases) {
    write(kCheckpoint, bytes);
    EXPECT_TRUE(refuses("train --resume run", words));
    EXPECT_TRUE(refuses("train --resume run", kCheckpoint));
  }
  fs::remove(kCheckpoint);
  EXPECT_TRUE(refuses("train --resume run", std::string(kCheckpoint) + " is missing"));
}

TEST_F(Program, AlteredSettingsAreRefused) {
  fs::copy(project() / "examples/hotels.csv", ".");
  train("--domain hotels.csv --out run --stop-after 5");
  const Files before = files("run");
  shell("sed -i 's/^discount = .*/discount = 0.5/' run/config.toml");
  EXPECT_TRUE(refuses("train --resume run", "made with --discount 0.99, not 0.5"));
  write("run/config.toml", before.at("config.toml"));
  shell("sed -i '$d' run/domain/hotels.csv");
  EXPECT_TRUE(refuses("train --resume run", "other contents"));
  write("run/domain/hotels.csv", before.at("domain/hotels.csv"));

  run("train --resume run");
  shell("sed -i 's/^dialogues = .*/dialogues = 8/' run/config.toml");
  EXPECT_TRUE(refuses("train --resume run", "it has trained on 10 dialogues; give at least so many, not 8"));
}

TEST_F(Program, AFullDiskLeavesTheLastCheckpointWhole) {
  train("--seeds 2 --out whole");
  train("--seeds 2 --out run --stop-after 3");
  const std::string good = read(kCheckpoint);
  // Every write to /dev/full finds no space.
  fs::create_symlink("/dev/full", "run/seed-1/policy.safetensors.partial");
  const Finished full = shell(program() + " train --resume run");
  EXPECT_EQ(full.code, 1);
  EXPECT_TRUE(holds(full.err, "No space left on device; once that is mended: acerlab train --resume run"));
  // There is room for a policy, but not for a checkpoint.
  const Finished cramped =
      shell(fmt::format("ulimit -f {}; {} train --resume run --stop-after 6", good.size() / 1024, program()));
  EXPECT_TRUE(holds(cramped.err, "run/seed-0/checkpoint.safetensors.next: File too large"));
  EXPECT_TRUE(read(kCheckpoint) == good);
  run("train --resume run");
  EXPECT_TRUE(files("run") == files("whole"));
}

TEST_F(Program, ASecondProcessAndAnUnwritableFolderAreRefused) {
  train("--out run --stop-after 3");
  {
    const lab::FolderLock held = lab::FolderLock::take("run");
    EXPECT_TRUE(refuses("train --resume run", "another acerlab is at work in run"));
    EXPECT_TRUE(refuses("train --out run", "another acerlab is at work in run"));
    run("eval run --dialogues 2");
  }
  // Permissions would not stop root.
  fs::remove("run/.lock");
  fs::create_directory("run/.lock");
  EXPECT_TRUE(refuses("train --resume run", "cannot write in run"));
  EXPECT_TRUE(refuses("train --out /proc/run", "cannot start in /proc/run"));
}

}  // namespace
}  // namespace acerlab::test
