//! The skills and agents that come with the policy.

pub const ALL: [(&str, &str); 9] = harness_policy::embed!("../../../integrations/plugin":
    "agents/project-evaluator.md",
    "agents/project-runner.md",
    "agents/project-thinker.md",
    "agents/project-worker.md",
    "skills/project-create/SKILL.md",
    "skills/project-evaluator/SKILL.md",
    "skills/project-runner/SKILL.md",
    "skills/project-thinker/SKILL.md",
    "skills/project-worker/SKILL.md",
);
