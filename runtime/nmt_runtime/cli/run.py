"""Works through a plan's files, loading each direction's models once, and says how it went."""

from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace

from nmt_runtime.cli.direction import choose_route, choose_target, guess_sources
from nmt_runtime.cli.options import ModelChoice
from nmt_runtime.cli.progress import ProgressBar
from nmt_runtime.console import describe, say
from nmt_runtime.errors import InputError, NmtError
from nmt_runtime.formats.document import ReadOptions
from nmt_runtime.jobs.job import Job
from nmt_runtime.jobs.journal import RunCache
from nmt_runtime.jobs.plan import Plan, Task
from nmt_runtime.jobs.report import FileEntry, Report
from nmt_runtime.jobs.sources import Reading, Source
from nmt_runtime.languages.detection import Guess
from nmt_runtime.languages.tags import language_name, same_language

Groups = dict[Guess | None, list[Task]]  # by source language; None holds the files without prose


class Run:
    def __init__(self, plan: Plan, options: ReadOptions, choice: ModelChoice, report: Report) -> None:
        self._plan = plan
        self._options = options
        self._choice = choice
        self._report = report
        self._sources: dict[Task, Source] = {}

    def translate_all(self) -> None:
        for task in self._plan.tasks:
            self._prepare(task)
        groups = self._group_by_language()
        target = self._options.target or self._default_target(groups)
        with closing(RunCache()) as cache:
            for guess, tasks in groups.items():
                self._translate_group(tasks, guess, target, cache)

    def _prepare(self, task: Task) -> None:
        if self._plan.to_folder and task.output.is_taken:
            say(f"Skipped {task.name}: {task.output.name} already exists; --force replaces it.")
            self._report.files.append(FileEntry(file=task.name, output=task.output.name, status="skipped"))
            return
        with self._contained(task):
            task.output.check()
            with _named(task):
                source = task.source()
                if self._options.lines and source.format.name != "text" and not self._plan.to_folder:
                    raise InputError(
                        f"--lines is for plain text, not {source.format.name}: add --format text"
                    )
                self._sources[task] = source

    def _group_by_language(self) -> Groups:
        if self._options.source:
            return {Guess(self._options.source, sure=True): list(self._sources)}
        samples: dict[Task, str] = {}
        for task, source in self._sources.items():
            with self._contained(task), _named(task):
                samples[task] = source.sample(self._options)
        guesses = guess_sources(list(samples.values()), self._options.target, self._choice.models)
        groups: Groups = {}
        for task, guess in zip(samples, guesses, strict=True):
            sure = guess and replace(guess, sure=True)
            groups.setdefault(sure if sure in guesses else guess, []).append(task)
        return groups

    def _default_target(self, groups: Groups) -> str | None:
        sizes = Counter({guess.language: len(tasks) for guess, tasks in groups.items() if guess and tasks})
        return choose_target(sizes.most_common(1)[0][0], self._choice.models) if sizes else None

    def _translate_group(
        self, tasks: list[Task], guess: Guess | None, target: str | None, cache: RunCache
    ) -> None:
        options = replace(self._options, source=guess.language if guess else None, target=target)
        job = None
        for index, task in enumerate(tasks):
            reading = None
            # The file comes first, so that one that cannot be read costs no download.
            with self._contained(task), _named(task):
                _check_languages(options)
                reading = self._read(task, options)
            if reading is None:
                continue
            with self._contained(*tasks[index:]):
                job = job or self._start_job(guess, options, cache)
            if job is None:
                return
            with self._contained(task), _named(task):
                self._translate(task, reading, job)

    def _read(self, task: Task, options: ReadOptions) -> Reading:
        reading = self._sources[task].read(options)
        is_line_by_line = options.lines and reading.size is None  # one line says nothing of the next
        source = self._options.source
        return reading.in_language(source) if source and not is_line_by_line else reading

    def _start_job(self, guess: Guess | None, options: ReadOptions, cache: RunCache) -> Job:
        if guess is None or options.target is None:
            return Job(None, "", cache)
        glossary = self._choice.read_glossary(guess.language, options.target)
        route = choose_route(guess, options.target, self._choice, detected=self._options.source is None)
        settings = repr((options, self._choice.beam, glossary and glossary.terms))
        return Job(self._choice.load(route, glossary), settings, cache)

    def _translate(self, task: Task, reading: Reading, job: Job) -> None:
        with closing(ProgressBar(task.name, reading.size)) as bar:
            changed = job.run(task.name, reading, task.output, bar, self._report)
        if not changed:
            say(f"Nothing was translated in {task.name}.")
        entry = FileEntry(
            file=task.name, output=task.output.name, status="translated" if changed else "unchanged"
        )
        if job.translator:
            route = job.translator.route
            entry.source, entry.target = route.source, route.target
            entry.models = tuple(leg.name for leg in route.legs)
        self._report.files.append(entry)

    @contextmanager
    def _contained(self, *tasks: Task) -> Iterator[None]:
        """Among several files, a failure is reported and the rest go on."""
        try:
            yield
        except (NmtError, OSError) as error:
            if not self._plan.to_folder:
                raise
            message = describe(error)
            say(f"error: {message}")
            self._report.files += [
                FileEntry(file=task.name, output=task.output.name, status="failed", error=message)
                for task in tasks
            ]


@contextmanager
def _named(task: Task) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{task.name}: {error}") from error


def _check_languages(options: ReadOptions) -> None:
    if options.source and options.target and same_language(options.source, options.target):
        name = language_name(options.source)
        raise InputError(f"the source and the target are both {name}: name others with --from or --to")
