from hamwise.verdict import LESSONS_NEEDED as LESSONS_NEEDED
