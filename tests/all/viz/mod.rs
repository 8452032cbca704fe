mod api;
mod clients;
mod export;
mod manual;
mod pages;
mod sample;
mod served;
