//! The skills, the agent and the command that come with the policy.

pub const ALL: [(&str, &str); 16] = harness_policy::embed!("../../../integrations/plugin":
    "agents/critic.md",
    "commands/harness.md",
    "skills/harness-critic/SKILL.md",
    "skills/harness-critic/reference.md",
    "skills/harness-gate/SKILL.md",
    "skills/harness-gate/reference.md",
    "skills/harness-memory/SKILL.md",
    "skills/harness-memory/reference.md",
    "skills/harness-observe/SKILL.md",
    "skills/harness-observe/reference.md",
    "skills/harness-observe/scripts/keep_rate.py",
    "skills/harness-plan/SKILL.md",
    "skills/harness-plan/reference.md",
    "skills/harness-spec/SKILL.md",
    "skills/harness-spec/issue-form.yml",
    "skills/harness-spec/reference.md",
);
