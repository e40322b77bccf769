//! Where projects lie, and how they are named: `{Department}/Projects/{Slug}/{Slug}_Phase.md`.

use harness_policy::{Context, Result, files};
use policy_common::spelling::nearest;
use serde::{Deserialize, Serialize};

use crate::lifecycle::shortened;
use crate::packet::sentence;
use crate::phase_file::{self, PhaseFile};
use crate::{Gates, departments, products};

pub const PROJECTS: &str = "Projects";
pub const PHASE_FILES: &str = "*/Projects/*/*_[Pp][Hh][Aa][Ss][Ee].[Mm][Dd]";

/// A folder that may hold a project. Its paths start at the workspace.
#[derive(Clone, Debug, Default, Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize)]
pub struct Folder {
    pub department: String,
    pub slug: String,
}

/// A folder with a Phase file.
pub struct Project {
    pub folder: Folder,
    pub phase_path: String,
    /// The names of its files.
    pub files: Vec<String>,
    pub bytes: Vec<u8>,
    /// What the Phase file says, or why it cannot be read.
    pub state: Result<PhaseFile, String>,
}

pub fn is_phase_file(name: &str) -> bool {
    name.to_lowercase().ends_with("_phase.md") && !name.starts_with('.')
}

/// What follows `prefix` and an underscore, in any letter case.
pub fn after<'a>(name: &'a str, prefix: &str) -> Option<&'a str> {
    let (start, rest) = name.split_at_checked(prefix.len())?;
    rest.strip_prefix('_').filter(|_| start.to_lowercase() == prefix.to_lowercase())
}

impl Folder {
    /// The folder that holds this absolute path, and the rest of the path.
    pub fn of<'a>(cx: &Context, path: &'a str) -> Option<(Self, &'a str)> {
        let mut parts = cx.relative(path).splitn(4, '/');
        let (department, projects, slug) = (parts.next()?, parts.next()?, parts.next()?);
        let folder = Self { department: department.to_owned(), slug: slug.to_owned() };
        (projects == PROJECTS && !department.is_empty() && !department.starts_with('.'))
            .then(|| (folder, parts.next().unwrap_or_default()))
    }

    /// The proper folder of `Department/Name`.
    pub fn named(id: &str) -> Option<Self> {
        let (department, short) = id.split_once('/')?;
        Some(Self { department: department.to_owned(), slug: format!("{department}_{short}") })
    }

    pub fn short_name(&self) -> &str {
        after(&self.slug, &self.department).unwrap_or(&self.slug)
    }

    pub fn id(&self) -> String {
        format!("{}/{}", self.department, self.short_name())
    }

    pub fn path(&self) -> String {
        format!("{}/{PROJECTS}/{}", self.department, self.slug)
    }

    pub fn file(&self, name: &str) -> String {
        format!("{}/{name}", self.path())
    }

    /// The proper path of a work-product, such as `Spec` or `Spec_Eval_2`.
    pub fn product(&self, kind: &str) -> String {
        self.file(&format!("{}_{kind}.md", self.slug))
    }

    /// Whether the name alone makes a file the Phase file, as `design_phase.md` does not.
    pub fn names_phase_file(&self, name: &str) -> bool {
        products::kind(self, name).is_some_and(|kind| kind.eq_ignore_ascii_case("Phase"))
    }

    /// `None` where the folder has no Phase file.
    pub fn open(&self, settings: &Gates) -> Option<Project> {
        let mut project = Project::gone(self);
        project.state = project.read(settings).transpose()?;
        Some(project)
    }
}

impl Project {
    /// What stands for a project whose Phase file is not there.
    pub fn gone(folder: &Folder) -> Self {
        Self {
            folder: folder.clone(),
            phase_path: folder.product("Phase"),
            files: Vec::new(),
            bytes: Vec::new(),
            state: Err("its Phase file is gone".to_owned()),
        }
    }

    fn read(&mut self, settings: &Gates) -> Result<Option<PhaseFile>, String> {
        let entries = match files::list_dir(&self.folder.path()) {
            Err(_) if !files::stat(&self.folder.path()).is_ok_and(|it| it.is_dir()) => {
                return Ok(None);
            }
            listed => listed.map_err(|error| error.to_string())?,
        };
        self.files = entries.into_iter().map(|entry| entry.name).collect();
        let is_meant = |name: &str| {
            self.folder.names_phase_file(name)
                || files::read(&self.folder.file(name)).is_ok_and(|it| phase_file::is_meant(&it))
        };
        let candidates = self.files.iter().filter(|name| is_phase_file(name) && is_meant(name));
        let candidates: Vec<_> = candidates.map(|name| self.folder.file(name)).collect();
        match &candidates[..] {
            [] => return Ok(None),
            all if all.contains(&self.phase_path) => {}
            [only] => self.phase_path.clone_from(only),
            all => return Err(format!("there are several Phase files: {}", all.join(", "))),
        }
        self.bytes = files::read(&self.phase_path).map_err(|error| error.to_string())?;
        phase_file::parse(settings, &self.bytes).map(Some).map_err(|faults| {
            format!("{}: {}", self.phase_path, phase_file::cause(&self.bytes, &faults))
        })
    }

    pub fn id(&self) -> String {
        self.folder.id()
    }

    pub fn readable(&self) -> Result<&PhaseFile> {
        Ok(self.state.as_ref().map_err(|cause| format!("{} is stopped: {cause}", self.id()))?)
    }
}

/// Every folder that may hold a project. None of them is opened.
pub fn folders(cx: &Context) -> Vec<Folder> {
    departments::all(cx).iter().flat_map(|it| departments::folders(cx, it)).collect()
}

pub fn all(settings: &Gates, cx: &Context) -> impl Iterator<Item = Project> {
    folders(cx).into_iter().filter_map(|folder| folder.open(settings))
}

/// The folders that a name may stand for, by the best kind of match that there is.
pub fn matching(cx: &Context, folders: &[Folder], name: &str) -> Vec<Folder> {
    let name = name.trim().trim_end_matches('/');
    let paths = [cx.absolute(name), cx.absolute(&format!("{}/{name}", cx.cwd))];
    let by_path = |path: &String| Some(Folder::of(cx, path)?.0);
    let lower = name.to_lowercase();
    let is_path = name.starts_with('.') || name.contains(PROJECTS);
    let tests: [&dyn Fn(&Folder) -> bool; 4] = [
        &|folder| folder.id() == name || folder.slug == name,
        &|folder| folder.id().to_lowercase() == lower || folder.slug.to_lowercase() == lower,
        &|folder| folder.short_name().to_lowercase() == lower,
        &|folder| is_path && paths.iter().find_map(by_path).as_ref() == Some(folder),
    ];
    let passing = |test: &dyn Fn(&Folder) -> bool| -> Vec<_> {
        folders.iter().filter(|folder| test(folder)).cloned().collect()
    };
    tests.into_iter().map(passing).find(|found| !found.is_empty()).unwrap_or_default()
}

/// The project that a person or agent means by its name, slug, short name or path.
pub fn named(settings: &Gates, cx: &Context, name: &str) -> Result<Project> {
    let folders = folders(cx);
    let matching = matching(cx, &folders, name);
    let mut projects: Vec<_> = matching.iter().filter_map(|it| it.open(settings)).collect();
    if projects.len() > 1 {
        let choices: Vec<_> =
            projects.iter().map(|it| format!("{} ({})", it.id(), it.folder.path())).collect();
        return Err(format!("`{name}` fits several projects: {}", choices.join(", ")).into());
    }
    if let Some(project) = projects.pop() {
        return Ok(project);
    }
    if let Some(folder) = matching.first() {
        return Err(format!("there is no Phase file {}", folder.product("Phase")).into());
    }
    if let Some(fault) = departments::unreadable(cx).first() {
        return Err(format!("`{}` was not found: {}", shortened(name), sentence(fault)).into());
    }
    let (name, ids) = (shortened(name), folders.iter().map(Folder::id).collect::<Vec<_>>());
    let advice = match nearest(&name, ids.iter().map(String::as_str)) {
        Some(id) => format!("did you mean `{id}`?"),
        None => "make one with `harness-host gates create Department/Name`".to_owned(),
    };
    Err(format!("there is no project `{name}`; {advice}").into())
}

/// A project's full name, or the text as it is where it names no one project.
pub fn canonical(cx: &Context, name: &str) -> String {
    match &matching(cx, &folders(cx), name)[..] {
        [folder] => folder.id(),
        _ => name.trim().to_owned(),
    }
}
