"""What a reply tells its reader to do, in the language that the file came from."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Advice:
    save: str
    without_index: str
    transposed: str
    probabilities: str  # the way to get probabilities, in short
    classes: str  # the way to get classes, in short
    one_probability: str
    all_probabilities: str
    predicted_classes: str
    predicted_values: str
    as_numbers: str
    as_text: str
    decode: str
    second_column: str
    place: str  # a template for a row's `index`, from 0, and its `row`, from 1


PYTHON = Advice(
    save="np.save or DataFrame.to_csv",
    without_index="index=False",
    transposed="values.T",
    probabilities="predict_proba",
    classes="predict",
    one_probability="model.predict_proba(X_test)[:, 1]",
    all_probabilities="all of predict_proba",
    predicted_classes="model.predict(X_test)",
    predicted_values="model.predict(X_test)",
    as_numbers="values.astype(float)",
    as_text="values.astype(str)",
    decode="turn them back first",
    second_column="column 1",
    place="index {index} (row {row})",
)
R = Advice(
    save="write.csv or saveRDS",
    without_index="row.names = FALSE",
    transposed="t(values)",
    probabilities='predict(fit, test, type = "response")',
    classes='predict(fit, test, type = "class")',
    one_probability='predict(fit, test, type = "response")',
    all_probabilities='all of predict(fit, test, type = "prob")',
    predicted_classes='predict(fit, test, type = "class")',
    predicted_values="predict(fit, test)",
    as_numbers="as.numeric(values)",
    as_text="as.character(values)",
    decode="turn them back first: for a factor, use as.character, not as.numeric",
    second_column="column 2",
    place="row {row}",
)


@dataclass(slots=True)
class Reply:
    """What is said about one file while it is read."""

    advice: Advice = PYTHON
    notes: list[str] = field(default_factory=list)


def advice_for(*, from_r: bool) -> Advice:
    return R if from_r else PYTHON
