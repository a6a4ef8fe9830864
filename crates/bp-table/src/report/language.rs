//! The report's words, in each language.

use crate::{Metric, Unused};

/// The language of a report.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Language {
    /// English.
    #[default]
    English,
    /// Simplified Chinese.
    Chinese,
}

impl Language {
    /// The language for a locale such as `zh-CN` or `en_GB.UTF-8`.
    pub fn of_locale(locale: &str) -> Self {
        if locale.starts_with("zh") { Self::Chinese } else { Self::English }
    }

    /// One of two wordings. They stand side by side where they are used, so neither is forgotten.
    pub(super) fn pick<T>(self, english: T, chinese: T) -> T {
        match self {
            Self::English => english,
            Self::Chinese => chinese,
        }
    }

    pub(super) fn metric(self, metric: Metric) -> &'static str {
        match metric {
            Metric::Rmse => self.pick("RMSE", "均方根误差 RMSE"),
            Metric::Mae => self.pick("MAE", "平均绝对误差 MAE"),
            Metric::Mape => self.pick("MAPE", "平均绝对百分比误差 MAPE"),
            Metric::R2 => self.pick("R²", "决定系数 R²"),
            Metric::Accuracy => self.pick("Accuracy", "准确率"),
            Metric::F1 => self.pick("F1 (macro)", "F1（宏平均）"),
            Metric::Auc => "AUC",
        }
    }

    pub(super) fn unused(self, reason: Unused) -> String {
        let chinese = match reason {
            Unused::Unnamed => "没有列名",
            Unused::Empty => "整列为空",
            Unused::Constant => "取值不变",
            Unused::Identifier => "只用于区分各行，如编号、姓名或日期",
            Unused::Times => "是日期或时间",
            Unused::Sparse => "大多为空，其余各不相同",
        };
        self.pick(reason.to_string(), chinese.into())
    }
}
