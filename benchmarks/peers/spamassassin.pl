# Answers each "score|ham|spam LENGTH" line and its message with one line.
# SpamAssassin's own commands round the probability, and take a second to start.
use strict;
use warnings;
use Mail::SpamAssassin;

my $folder = shift;
my $filter = Mail::SpamAssassin->new({
    rules_filename      => "$folder/bayes.cf",
    site_rules_filename => "$folder/site",
    userprefs_filename  => "$folder/no-preferences",
    userstate_dir       => $folder,
    local_tests_only    => 1,
    dont_copy_prefs     => 1,
});
$filter->init(0);

binmode STDIN;
$| = 1;
while (my $request = <STDIN>) {
    my ($verb, $length) = split ' ', $request;
    read(STDIN, my $raw, $length);
    my $message = $filter->parse($raw);
    my $status = $verb eq 'score'
        ? $filter->check($message)
        : $filter->learn($message, undef, $verb eq 'spam' ? 1 : 0, 0);
    printf "%.17g\n", $status->{bayes_score} // 0.5;
    $status->finish;
    $message->finish;
}
