//! One self-contained page of evidence about a model.

mod language;
mod page;
mod plot;

use bp_core::{Confusion, Epoch};

pub use self::language::Language;
use self::page::{Cell, Page};
use self::plot::{MAX_LINES, Plot};
use crate::{
    Dataset, Error, Evaluation, Field, Gaps, Importance, Metric, NetOutline, Run, Score,
    TableModel, short,
};

/// With more classes, the confusion table is too wide to read.
const MAX_CONFUSION_COLUMNS: usize = 40;
const MAX_IMPORTANCES: usize = 30;

/// The rows that a score was measured on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Basis {
    /// A table of their own.
    Test,
    /// Every row, each by a model that was trained on the other folds.
    Folds(usize),
    /// A share of the rows that was held out.
    Validation,
    /// The rows that the model learnt from.
    Training,
}

impl Basis {
    /// Says what was scored, given the number of rows.
    pub fn describe(self, rows: u64, language: Language) -> String {
        match self {
            Self::Test => {
                language.pick(format!("On {rows} test rows"), format!("测试集 {rows} 行"))
            }
            Self::Folds(folds) => language.pick(
                format!("On {rows} rows, cross-validated in {folds} folds"),
                format!("{folds} 折交叉验证，共 {rows} 行"),
            ),
            Self::Validation => {
                language.pick(format!("On {rows} validation rows"), format!("验证集 {rows} 行"))
            }
            Self::Training => language.pick(
                format!("On the {rows} training rows, which flatter the model"),
                format!("训练集 {rows} 行（结果偏乐观）"),
            ),
        }
    }
}

/// What a report shows.
#[derive(Clone, Copy, Debug)]
pub struct Report<'a> {
    /// The name of the table.
    pub table: &'a str,
    /// Its rows.
    pub data: &'a Dataset,
    /// The model.
    pub model: &'a TableModel,
    /// The runs whose learning curves are drawn.
    pub runs: &'a [Run],
    /// The scores, the most trustworthy first. The charts show that one.
    pub scores: &'a [(Basis, Evaluation)],
    /// The importance of the inputs, the greatest first.
    pub importance: &'a [Importance],
    /// The language of everything but the table's own names.
    pub language: Language,
}

impl Report<'_> {
    /// How every report starts, by which a program can tell that it would replace one.
    pub const START: &'static str = "<!DOCTYPE html><!-- bp report -->";

    /// The page, which needs no other file and runs no script.
    pub fn to_html(&self) -> Result<String, Error> {
        let say = |english, chinese| self.language.pick(english, chinese);
        let title = format!("{}{}", say("Neural net report: ", "神经网络报告："), self.table);
        let mut page = Page::new(say("en", "zh-CN"), &title);
        for (place, target) in self.model.schema.targets.iter().enumerate() {
            page.text("h2", &format!("{}{}", say("Results for ", "预测结果："), target.name));
            self.metrics(&mut page, place);
            let Some((basis, evaluation)) = self.scores.first() else { continue };
            page.text("h3", &basis.describe(evaluation.rows, self.language));
            match &evaluation.scores[place] {
                Score::Numbers(_) => self.numbers(&mut page, evaluation.pairs(place))?,
                Score::Classes(table) => {
                    self.confusion(&mut page, target, table);
                    self.roc(&mut page, evaluation, place)?;
                }
            }
        }
        self.importance(&mut page);
        page.text("h2", say("Model", "模型"));
        self.nets(&mut page);
        self.runs.iter().try_for_each(|run| self.learning_curve(&mut page, run))?;
        self.columns(&mut page);
        Ok(page.finish())
    }

    fn metrics(&self, page: &mut Page, target: usize) {
        let language = self.language;
        let mut header = vec![""];
        let mut rows = Vec::new();
        for (basis, evaluation) in self.scores {
            let measures = evaluation.measures(target);
            header.splice(1.., measures.iter().map(|measure| language.metric(measure.metric)));
            let trivial = match evaluation.scores[target] {
                Score::Numbers(_) => {
                    language.pick("Baseline: always the mean", "基线：总是预测均值")
                }
                Score::Classes(_) => language
                    .pick("Baseline: always the commonest class", "基线：总是预测最常见的类别"),
            };
            let mut own = vec![Cell::from(basis.describe(evaluation.rows, language))];
            let mut baseline = vec![Cell::from(trivial)];
            for measure in measures {
                own.push(measure.metric.format(measure.model).into());
                baseline.push(measure.metric.format(measure.baseline).into());
            }
            rows.extend([own, baseline]);
        }
        page.table(&header, rows);
    }

    fn numbers(&self, page: &mut Page, pairs: Vec<(f64, f64)>) -> Result<(), Error> {
        let say = |english, chinese| self.language.pick(english, chinese);
        let predicted = say("Predicted", "预测值");
        let ends = |points: &[(f64, f64)]| {
            [f64::min, f64::max].map(|end| points.iter().map(|point| point.0).fold(f64::NAN, end))
        };
        let residuals =
            Vec::from_iter(pairs.iter().map(|&(truth, answer)| (answer, truth - answer)));
        let agreement = Plot {
            axes: [say("Actual", "实际值"), predicted],
            guide: ends(&pairs).map(|end| (end, end)).into(),
            dots: pairs,
            ..Plot::default()
        };
        page.figure(say("Predicted against actual", "预测值与实际值"), &agreement)?;
        let residuals = Plot {
            axes: [predicted, say("Actual less predicted", "实际值减预测值")],
            guide: ends(&residuals).map(|end| (end, 0.0)).into(),
            dots: residuals,
            ..Plot::default()
        };
        page.figure(say("Residuals", "残差"), &residuals)
    }

    fn confusion(&self, page: &mut Page, target: &Field, table: &Confusion) {
        let say = |english, chinese| self.language.pick(english, chinese);
        let labels = target.labels().unwrap_or_default();
        let unseen = table.recall(labels.len()).map(|_| say("(unseen)", "（未见过的类别）"));
        let classes = Vec::from_iter(labels.iter().map(String::as_str).chain(unseen));
        let columns = if labels.len() > MAX_CONFUSION_COLUMNS { 0 } else { labels.len() };
        let corner = [say("Actual \\ predicted", "实际 \\ 预测")];
        let header =
            [&corner, &classes[..columns], &[say("Recall", "召回率"), say("Precision", "精确率")]];
        let counts = table.counts();
        let row = |(class, name): (usize, &&str)| {
            let own = counts.row(class);
            let total = own.sum().max(1) as f64;
            let found = own
                .into_iter()
                .take(columns)
                .map(|&count| Cell::Count(count, count as f64 / total));
            let shares = [table.recall(class), table.precision(class)];
            let shares = shares.map(|share| Metric::Accuracy.format(share).into());
            [Cell::from(name)].into_iter().chain(found).chain(shares).collect()
        };
        page.text("h4", say("Confusion matrix", "混淆矩阵"));
        page.table(&header.concat(), classes.iter().enumerate().map(row));
    }

    fn roc(&self, page: &mut Page, evaluation: &Evaluation, target: usize) -> Result<(), Error> {
        let say = |english, chinese| self.language.pick(english, chinese);
        let labels = evaluation.targets[target].labels().unwrap_or_default();
        // The curve of the first of two classes is only the mirror image of the second's.
        let classes = usize::from(labels.len() == 2)..labels.len();
        let mut curves = Vec::from_iter(
            classes.filter_map(|class| Some((class, evaluation.roc(target, class)?))),
        );
        let caption = match curves.len() {
            0 => return Ok(()),
            1..=MAX_LINES => say("ROC", "ROC 曲线"),
            _ => say("ROC of the hardest classes", "最难区分的类别的 ROC 曲线"),
        };
        curves.sort_by(|a, b| a.1.area().total_cmp(&b.1.area()));
        curves.truncate(MAX_LINES);
        let line = |(class, curve): (usize, crate::Roc)| {
            let name =
                String::from_iter(labels[class].chars().filter(|c| !c.is_control()).take(20));
            (format!("{name} (AUC {:.3})", curve.area()), curve.0)
        };
        let plot = Plot {
            axes: [say("False positive rate", "假阳性率"), say("True positive rate", "真阳性率")],
            lines: curves.into_iter().map(line).collect(),
            guide: vec![(0.0, 0.0), (1.0, 1.0)],
            ..Plot::default()
        };
        page.figure(caption, &plot)
    }

    fn importance(&self, page: &mut Page) {
        let say = |english, chinese| self.language.pick(english, chinese);
        let Some(greatest) = self.importance.first() else { return };
        page.text("h2", say("Permutation importance", "置换重要性"));
        page.text("p", say(
            "How far the squared error of the standardised target, or of the probabilities, rises when a column is shuffled. Columns that carry the same information share their importance.",
            "打乱某一列后，标准化目标值（或类别概率）的均方误差上升多少。含有相同信息的列会分摊重要性。",
        ));
        let row = |Importance { column, rise }: &Importance| {
            vec![
                column.into(),
                format!("{rise:.4}").into(),
                Cell::Bar(rise.max(0.0) / greatest.rise.max(1e-12)),
            ]
        };
        let header = [say("Input", "输入"), say("Rise in error", "误差增量"), ""];
        page.table(&header, self.importance.iter().take(MAX_IMPORTANCES).map(row));
    }

    fn nets(&self, page: &mut Page) {
        let say = |english, chinese| self.language.pick(english, chinese);
        let mut rows = Vec::new();
        for (targets, outline) in self.model.outline() {
            let targets = Vec::from_iter(targets.iter().map(Field::name)).join(", ");
            let nets = match outline {
                NetOutline::Dense(nets) => nets,
                NetOutline::Classic { kind, .. } => {
                    rows.push([&targets, kind, "-", "1", "100%"].map(Cell::from).into());
                    continue;
                }
            };
            // The nets of one kind differ only in their fold, and so by a few bins at most.
            let mut kinds = std::collections::BTreeMap::<_, (usize, f32)>::new();
            for net in nets {
                let activation =
                    net.network.layers().next().map(|layer| format!("{:?}", layer.activation));
                let kind = kinds.entry((net.sizes(), activation.unwrap_or_default())).or_default();
                *kind = (kind.0 + 1, kind.1 + net.share);
            }
            rows.extend(kinds.into_iter().map(|((sizes, activation), (count, share))| {
                let share = format!("{:.0}%", 100.0 * share);
                vec![(&targets).into(), sizes.into(), activation.into(), count.into(), share.into()]
            }));
        }
        let header = [
            say("Target", "目标"),
            say("Layers", "网络结构"),
            say("Activation", "激活函数"),
            say("Nets", "网络个数"),
            say("Share of the answer", "权重"),
        ];
        page.table(&header, rows);
    }

    fn learning_curve(&self, page: &mut Page, run: &Run) -> Result<(), Error> {
        let say = |english, chinese| self.language.pick(english, chinese);
        let line = |name: &str, loss: fn(&Epoch) -> Option<f32>| {
            let point = |(x, epoch)| Some((f64::from(x), f64::from(loss(epoch)?).log10()));
            (name.to_owned(), Vec::from_iter((1..).zip(&run.history).filter_map(point)))
        };
        let mut lines = vec![
            line(say("Training", "训练"), |epoch| Some(epoch.loss)),
            line(say("Validation", "验证"), |epoch| epoch.validation_loss),
        ];
        lines.retain(|(_, points)| !points.is_empty());
        let axes = [say("Epoch", "训练轮数"), say("Loss", "损失")];
        page.figure(
            say("Learning curve", "学习曲线"),
            &Plot { axes, lines, is_logarithmic: true, ..Plot::default() },
        )
    }

    fn columns(&self, page: &mut Page) {
        let language = self.language;
        let say = |english, chinese| language.pick(english, chinese);
        page.text("h2", say("Data", "数据"));
        let rows = self.data.rows();
        let remarks = self.data.remarks();
        page.text(
            "p",
            &language.pick(format!("{rows} rows were used."), format!("共使用 {rows} 行。")),
        );
        for Gaps { column, cells, .. } in &remarks.skipped {
            let english = format!("{cells} rows with no {column} were skipped.");
            page.text("p", &language.pick(english, format!("{cells} 行缺少“{column}”，已跳过。")));
        }
        let row = |input: &Field| {
            let values = match (input.labels(), input.range()) {
                (Some(labels), _) => format!("{}{}", labels.len(), say(" categories", " 个类别")),
                (_, Some([low, high])) => format!("{} … {}", short(low), short(high)),
                _ => say("numbers", "数值").into(),
            };
            let gaps = remarks.filled.iter().find(|gaps| gaps.column == input.name);
            vec![input.name().into(), values.into(), gaps.map_or(0, |gaps| gaps.cells).into()]
        };
        let header = [
            say("Input", "输入"),
            say("Values in training", "训练时的取值"),
            say("Gaps filled", "已填补的缺失值"),
        ];
        page.table(&header, self.model.schema.inputs.iter().map(row));
        if !self.data.unused().is_empty() {
            let row =
                |(name, reason): &(String, _)| vec![name.into(), language.unused(*reason).into()];
            page.table(
                &[say("Left out", "未使用的列"), say("Why", "原因")],
                self.data.unused().iter().map(row),
            );
        }
    }
}
